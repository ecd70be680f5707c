package io.merapi.admission.core.user;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Records who created an object, and who last changed the jobs that a CronJob, JobFlow or JobTemplate makes. */
public final class UserDefaults {
    /** Suspending a CronJob, or changing what is kept of its old jobs, does not make its jobs the editor's. */
    private static final Map<String, List<FieldPath>> FIELDS_THAT_MAKE_JOBS = Map.of(
            "CronJob", List.of(FieldPath.SPEC.at("jobTemplate"), FieldPath.SPEC.at("schedule")),
            "JobFlow", List.of(FieldPath.SPEC.at("flows")),
            "JobTemplate", List.of(FieldPath.SPEC));

    private UserDefaults() {}

    public static AdmissionResponse apply(AdmissionRequest request, AdmissionSettings settings, Instant now) {
        JsonPatchBuilder patch = withSubmitter(request, settings);
        if (request.isUpdate()
                && FIELDS_THAT_MAKE_JOBS.getOrDefault(request.kind(), List.of()).stream()
                        .anyMatch(request::changes)) {
            patch.set(FieldPath.ANNOTATIONS.key(Keys.EDITED_BY), Users.shortened(request.username()));
            patch.set(FieldPath.ANNOTATIONS.key(Keys.EDITED_AT), WireValues.formatTime(now));
        }
        return new AdmissionResponse(new ValidationResult(), patch.operations());
    }

    /** Records the submitter and then applies other defaults, so that one call of a webhook does both. */
    public static AdmissionResponse before(
            Function<AdmissionRequest, AdmissionResponse> defaults,
            AdmissionRequest request,
            AdmissionSettings settings) {
        JsonPatchBuilder patch = withSubmitter(request, settings);
        ObjectNode withUser = request.object().objectNode().setAll(request.object());
        withUser.setAll(patch.patched());
        AdmissionResponse rest = defaults.apply(request.withObject(withUser));
        return new AdmissionResponse(rest.result(), patch.operations().addAll(rest.patch()));
    }

    /** The controller passes on the user of what it acts for, or none, and that is left as it is. */
    private static JsonPatchBuilder withSubmitter(AdmissionRequest request, AdmissionSettings settings) {
        var patch = JsonPatchBuilder.ofMetadata(request.object());
        if (!request.isUpdate() && !settings.isController(request.username())) {
            FieldPath field = FieldPath.ANNOTATIONS.key(Keys.USER);
            if (request.username().isEmpty() || isGroupOfAnOperator(request)) {
                patch.remove(field);
            } else {
                patch.set(field, Users.shortened(request.username()));
            }
        }
        return patch;
    }

    /** An operator creates the PodGroups of all its users, who would otherwise count as one across namespaces. */
    private static boolean isGroupOfAnOperator(AdmissionRequest request) {
        return request.kind().equals("PodGroup")
                && request.username().startsWith(AdmissionSettings.SERVICE_ACCOUNT_PREFIX)
                && !request.username().startsWith(AdmissionSettings.SERVICE_ACCOUNT_PREFIX + request.namespace() + ":");
    }
}
