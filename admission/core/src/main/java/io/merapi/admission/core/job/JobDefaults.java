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

/**
 * Defaults a Job. The defaults also apply on update, so that the job's original manifest can always be applied again.
 */
public final class JobDefaults {
    static final int MAX_RETRY = 3;

    private JobDefaults() {}

    public static AdmissionResponse apply(
            AdmissionRequest request, Optional<String> namespaceQueue, AdmissionSettings settings) {
        var result = new ValidationResult();
        Optional<JobSpec> spec = SpecReader.read(request.object(), JobSpec.class);
        if (!JobSizeLimits.isWithinLimits(request, result)
                || spec.isEmpty()
                || spec.get().tasks().isEmpty()) {
            return new AdmissionResponse(result);
        }
        var patch = new JsonPatchBuilder(request.object());
        if (request.isUpdate()) {
            JobUpdateDefaults.queueFor(request, spec.get(), namespaceQueue)
                    .ifPresent(queue -> patch.set(FieldPath.SPEC.at("queue"), queue));
            SpecReader.read(request.oldObject(), JobSpec.class)
                    .ifPresent(old -> new JobUpdateDefaults(spec.get(), old, patch, result).apply(settings));
        } else {
            QueueReferenceRules.applyDefault(request, namespaceQueue, patch, result);
            replaceZeroMinimum(spec.get(), patch, result);
        }
        applyStaticDefaults(patch, settings);
        return new AdmissionResponse(result, patch.operations());
    }

    /** Returns a copy of the new job with its defaults applied. */
    public static ObjectNode defaultedNewJob(
            AdmissionRequest request, Optional<String> namespaceQueue, AdmissionSettings settings) {
        var patch = new JsonPatchBuilder(request.object());
        if (JobSizeLimits.isWithinLimits(request, new ValidationResult())) {
            QueueReferenceRules.applyDefault(request, namespaceQueue, patch, new ValidationResult());
            SpecReader.read(request.object(), JobSpec.class)
                    .ifPresent(spec -> replaceZeroMinimum(spec, patch, new ValidationResult()));
            applyStaticDefaults(patch, settings);
        }
        return patch.patched();
    }

    /** Used before two versions of a job are compared, because the stored one may never have passed this webhook. */
    static ObjectNode withStaticDefaults(ObjectNode job, AdmissionSettings settings) {
        var patch = new JsonPatchBuilder(job);
        applyStaticDefaults(patch, settings);
        return patch.patched();
    }

    /** As in Volcano, minAvailable: 0 on a new job means unset. A 0 on a task or on a stored job is kept. */
    private static void replaceZeroMinimum(JobSpec spec, JsonPatchBuilder patch, ValidationResult result) {
        long sum = spec.tasks().stream().mapToLong(Task::minimum).sum();
        if (Objects.equals(spec.minAvailable(), 0) && sum > 0) {
            FieldPath minimum = FieldPath.SPEC.at("minAvailable");
            patch.set(minimum, sum);
            result.warn(
                    minimum,
                    "0 means not set, so it is %d, the sum of the tasks' minimums; for pods to start one by one, set 1"
                            .formatted(sum));
        }
    }

    private static void applyStaticDefaults(JsonPatchBuilder patch, AdmissionSettings settings) {
        SpecReader.read(patch.patched(), JobSpec.class).ifPresent(spec -> {
            patch.set(FieldPath.SPEC.at("queue"), spec.queueOrDefault());
            patch.set(
                    FieldPath.SPEC.at("schedulerName"),
                    WireValues.textOr(
                            spec.schedulerName(), settings.schedulerNames().getFirst()));
            if (spec.maxRetry() == null) {
                patch.set(FieldPath.SPEC.at("maxRetry"), MAX_RETRY);
            }
            for (int i = 0; i < spec.tasks().size(); i++) {
                applyTaskDefaults(JobSizeLimits.TASKS.at(i), spec.tasks().get(i), spec.taskName(i), patch);
            }
            if (spec.minAvailable() == null) {
                patch.set(FieldPath.SPEC.at("minAvailable"), spec.minimum());
            }
            for (String plugin : JobPluginRules.impliedPlugins(spec)) {
                patch.set(JobPluginRules.PLUGINS.key(plugin), Json.MAPPER.createArrayNode());
            }
        });
    }

    private static void applyTaskDefaults(FieldPath field, Task task, String name, JsonPatchBuilder patch) {
        patch.set(field.at("name"), name);
        FieldPath pod = field.at("template").at("spec");
        if (pod.at("hostNetwork").valueIn(patch.patched()).booleanValue()
                && pod.at("dnsPolicy").valueIn(patch.patched()).asText("").isEmpty()) {
            patch.set(pod.at("dnsPolicy"), "ClusterFirstWithHostNet");
        }
        if (task.minAvailable() == null) {
            patch.set(field.at("minAvailable"), task.minimum());
        }
        if (task.maxRetry() == null) {
            patch.set(field.at("maxRetry"), MAX_RETRY);
        }
    }
}
