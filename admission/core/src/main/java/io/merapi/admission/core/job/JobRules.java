package io.merapi.admission.core.job;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.GangAnnotationWarnings;
import io.merapi.api.UnimplementedFields;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobSpec;
import java.util.HashMap;
import java.util.stream.IntStream;

/** Validates a Job on create and update, except for its pod templates, which {@link PodTemplateRules} covers. */
public final class JobRules {
    private JobRules() {}

    public static ValidationResult check(AdmissionRequest request, QueueSnapshot queues, AdmissionSettings settings) {
        var result = new ValidationResult();
        if (JobSizeLimits.isWithinLimits(request, result)) {
            checkAnnotations(request, result);
            GangAnnotationWarnings.checkValues(request, result);
            SpecReader.read(request.object(), JobSpec.class, result).ifPresent(spec -> {
                GangAnnotationWarnings.checkTaskNames(
                        request,
                        IntStream.range(0, spec.tasks().size())
                                .mapToObj(spec::taskName)
                                .toList(),
                        result);
                if (request.isUpdate()) {
                    checkUpdate(request, spec, settings, result);
                } else {
                    checkCreation(request, spec, queues, settings, result);
                }
            });
        }
        return result;
    }

    private static void checkAnnotations(AdmissionRequest request, ValidationResult result) {
        var annotations = new HashMap<String, String>();
        FieldPath.ANNOTATIONS
                .valueIn(request.object())
                .forEachEntry((key, value) -> annotations.put(key, value.asText()));
        JobAnnotations.errors(annotations).forEach((key, error) -> {
            if (request.changes(FieldPath.ANNOTATIONS.key(key))) {
                result.deny(FieldPath.ANNOTATIONS.key(key), error);
            }
        });
    }

    private static void checkCreation(
            AdmissionRequest request,
            JobSpec spec,
            QueueSnapshot queues,
            AdmissionSettings settings,
            ValidationResult result) {
        QueueReferenceRules.check(spec.queueOrDefault(), queues, result);
        JobNameRules.checkQueue(spec.queueOrDefault(), result);
        UnimplementedFields.JOB.warning(request.object()).ifPresent(result::warn);
        if (spec.tasks().isEmpty()) {
            result.deny(JobSizeLimits.TASKS, "is empty; a job needs at least one task");
        }
        JobNameRules.check(request.name(), spec, result);
        ReplicaRules.check(spec, result);
        ReplicaRules.checkMinSuccess(spec, spec.totalReplicas() > 0 ? result::deny : result::warn);
        LifecyclePolicyRules.check(FieldPath.SPEC, spec.policies(), result);
        for (int i = 0; i < spec.tasks().size(); i++) {
            LifecyclePolicyRules.check(
                    JobSizeLimits.TASKS.at(i), spec.tasks().get(i).policies(), result);
            LifecyclePolicyRules.warnOfMissingPartitions(
                    JobSizeLimits.TASKS.at(i), spec.tasks().get(i), result);
            NumaRules.check(JobSizeLimits.TASKS.at(i), spec.tasks().get(i), result);
        }
        TaskDependencyRules.check(spec, result);
        JobPluginRules.check(spec, result);
        JobVolumeRules.check(spec.volumes(), result);
        LifecyclePolicyRules.checkDuration(FieldPath.SPEC.at("runningEstimate"), spec.runningEstimate(), result);
        JobWarnings.check(request.object(), spec, settings, result);
    }

    private static void checkUpdate(
            AdmissionRequest request, JobSpec spec, AdmissionSettings settings, ValidationResult result) {
        checkMutableFields(request.name(), spec, result);
        SpecReader.read(request.oldObject(), JobSpec.class).ifPresent(old -> {
            var before = new ValidationResult();
            checkMutableFields(request.name(), old, before);
            result.dropPreexisting(before);
        });
        if (request.changes(JobWarnings.TTL)) {
            JobWarnings.checkTtlUnderArgo(request.object(), result);
        }
        ImmutableFieldRules.check(
                JobDefaults.withStaticDefaults(request.oldObject(), settings),
                JobDefaults.withStaticDefaults(request.object(), settings),
                result);
    }

    private static void checkMutableFields(String name, JobSpec spec, ValidationResult result) {
        JobNameRules.check(name, spec, result);
        ReplicaRules.check(spec, result);
        // minSuccess is immutable, so denying here would make it impossible to scale down.
        ReplicaRules.checkMinSuccess(spec, result::warn);
        LifecyclePolicyRules.checkDuration(FieldPath.SPEC.at("runningEstimate"), spec.runningEstimate(), result);
    }
}
