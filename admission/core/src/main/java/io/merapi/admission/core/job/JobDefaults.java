package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import java.util.Objects;
import java.util.Optional;

/** Defaults of a job. They hold on update too, so that its original manifest can always be applied again. */
public final class JobDefaults {
    static final int MAX_RETRY = 3;

    private JobDefaults() {}

    public static AdmissionResponse apply(
            AdmissionRequest request, Optional<String> namespaceQueue, AdmissionSettings admissionSettings) {
        var result = new ValidationResult();
        Optional<JobSpec> spec = SpecReader.read(request.object(), JobSpec.class);
        if (!JobSizeLimits.isWithinLimits(request, result)
                || spec.isEmpty()
                || spec.get().tasks().isEmpty()) {
            return new AdmissionResponse(result);
        }
        var jsonPatchBuilder = new JsonPatchBuilder(request.object());
        QueueReferenceRules.applyDefault(request, namespaceQueue, jsonPatchBuilder, result);
        if (request.isUpdate()) {
            SpecReader.read(request.oldObject(), JobSpec.class)
                    .ifPresent(old ->
                            new JobUpdateDefaults(spec.get(), old, jsonPatchBuilder, result).apply(admissionSettings));
        } else {
            replaceZeroMinimum(spec.get(), jsonPatchBuilder, result);
        }
        applyStaticDefaults(jsonPatchBuilder, admissionSettings);
        return new AdmissionResponse(result, jsonPatchBuilder.operations());
    }

    /** A new job with its defaults in. */
    public static ObjectNode defaultedNewJob(
            AdmissionRequest request, Optional<String> namespaceQueue, AdmissionSettings admissionSettings) {
        var jsonPatchBuilder = new JsonPatchBuilder(request.object());
        if (JobSizeLimits.isWithinLimits(request, new ValidationResult())) {
            QueueReferenceRules.applyDefault(request, namespaceQueue, jsonPatchBuilder, new ValidationResult());
            SpecReader.read(request.object(), JobSpec.class)
                    .ifPresent(spec -> replaceZeroMinimum(spec, jsonPatchBuilder, new ValidationResult()));
            applyStaticDefaults(jsonPatchBuilder, admissionSettings);
        }
        return jsonPatchBuilder.patched();
    }

    /** A job that the webhook never saw is compared as if it had. */
    static ObjectNode withStaticDefaults(ObjectNode job, AdmissionSettings admissionSettings) {
        var jsonPatchBuilder = new JsonPatchBuilder(job);
        applyStaticDefaults(jsonPatchBuilder, admissionSettings);
        return jsonPatchBuilder.patched();
    }

    /** As in Volcano, a new job's minAvailable of 0 means that it is not set. A task's 0 stays, and so does a stored job's. */
    private static void replaceZeroMinimum(JobSpec spec, JsonPatchBuilder jsonPatchBuilder, ValidationResult result) {
        long sum = spec.tasks().stream().mapToLong(Task::minimum).sum();
        if (Objects.equals(spec.minAvailable(), 0) && sum > 0) {
            FieldPath minimum = FieldPath.SPEC.at("minAvailable");
            jsonPatchBuilder.set(minimum, sum);
            result.warn(
                    minimum,
                    "0 means not set, so it is %d, the sum of the tasks' minimums; for pods to start one by one, set 1"
                            .formatted(sum));
        }
    }

    private static void applyStaticDefaults(JsonPatchBuilder jsonPatchBuilder, AdmissionSettings admissionSettings) {
        SpecReader.read(jsonPatchBuilder.patched(), JobSpec.class).ifPresent(spec -> {
            jsonPatchBuilder.set(FieldPath.SPEC.at("queue"), spec.queueOrDefault());
            jsonPatchBuilder.set(
                    FieldPath.SPEC.at("schedulerName"),
                    WireValues.textOr(
                            spec.schedulerName(),
                            admissionSettings.schedulerNames().getFirst()));
            if (spec.maxRetry() == null) {
                jsonPatchBuilder.set(FieldPath.SPEC.at("maxRetry"), MAX_RETRY);
            }
            for (int i = 0; i < spec.tasks().size(); i++) {
                applyTaskDefaults(JobSizeLimits.TASKS.at(i), spec.tasks().get(i), spec.taskName(i), jsonPatchBuilder);
            }
            if (spec.minAvailable() == null) {
                jsonPatchBuilder.set(FieldPath.SPEC.at("minAvailable"), spec.minimum());
            }
            for (String plugin : JobPluginRules.impliedPlugins(spec)) {
                jsonPatchBuilder.set(JobPluginRules.PLUGINS.key(plugin), Json.MAPPER.createArrayNode());
            }
        });
    }

    private static void applyTaskDefaults(
            FieldPath fieldPath, Task task, String name, JsonPatchBuilder jsonPatchBuilder) {
        jsonPatchBuilder.set(fieldPath.at("name"), name);
        FieldPath pod = fieldPath.at("template").at("spec");
        if (pod.at("hostNetwork").valueIn(jsonPatchBuilder.patched()).booleanValue()
                && pod.at("dnsPolicy")
                        .valueIn(jsonPatchBuilder.patched())
                        .asText("")
                        .isEmpty()) {
            jsonPatchBuilder.set(pod.at("dnsPolicy"), "ClusterFirstWithHostNet");
        }
        if (task.minAvailable() == null) {
            jsonPatchBuilder.set(fieldPath.at("minAvailable"), task.minimum());
        }
        if (task.maxRetry() == null) {
            jsonPatchBuilder.set(fieldPath.at("maxRetry"), MAX_RETRY);
        }
    }
}
