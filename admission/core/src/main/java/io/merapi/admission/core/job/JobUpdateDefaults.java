package io.merapi.admission.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.FieldOwnership;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.JobVolume;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.batch.Task;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The defaults that come from the stored job: what an update must not lose, and minimums that follow a scaling. */
final class JobUpdateDefaults {
    private final JobSpec spec;
    private final JobSpec old;
    private final JsonPatchBuilder jsonPatchBuilder;
    private final ValidationResult result;
    private final FieldOwnership ownership;

    JobUpdateDefaults(JobSpec spec, JobSpec old, JsonPatchBuilder jsonPatchBuilder, ValidationResult result) {
        this.spec = spec;
        this.old = old;
        this.jsonPatchBuilder = jsonPatchBuilder;
        this.result = result;
        this.ownership = new FieldOwnership(jsonPatchBuilder.patched());
    }

    void apply(AdmissionSettings admissionSettings) {
        String scheduler = WireValues.textOr(old.schedulerName(), "");
        if (WireValues.textOr(spec.schedulerName(), "").isEmpty()
                && admissionSettings.schedulerNames().contains(scheduler)) {
            jsonPatchBuilder.set(FieldPath.SPEC.at("schedulerName"), scheduler);
        }
        keepClaimNames();
        if (spec.tasks().size() == old.tasks().size()) {
            keepZeroRetries();
            adjustMinimumsToScaling();
        }
    }

    /** Without the name that the controller wrote, the job would be given a new and empty claim. */
    private void keepClaimNames() {
        for (int i = 0; i < Math.min(spec.volumes().size(), old.volumes().size()); i++) {
            JobVolume volume = spec.volumes().get(i);
            String name = WireValues.textOr(old.volumes().get(i).volumeClaimName(), "");
            if (volume.volumeClaim() != null
                    && WireValues.textOr(volume.volumeClaimName(), "").isEmpty()
                    && !name.isEmpty()) {
                jsonPatchBuilder.set(JobVolumeRules.VOLUMES.at(i).at("volumeClaimName"), name);
            }
        }
    }

    /** Go clients leave a 0 out when they write a job back, and the default would then count as a change. */
    private void keepZeroRetries() {
        FieldPath retries = FieldPath.SPEC.at("maxRetry");
        if (Objects.equals(old.maxRetry(), 0)
                && requireNonNullElse(spec.maxRetry(), JobDefaults.MAX_RETRY) == JobDefaults.MAX_RETRY) {
            jsonPatchBuilder.set(retries, 0);
            result.warn(retries, "stays 0; it cannot change once the job exists");
        }
        for (int i = 0; i < spec.tasks().size(); i++) {
            if (Objects.equals(old.tasks().get(i).maxRetry(), 0)
                    && spec.tasks().get(i).maxRetry() == null) {
                jsonPatchBuilder.set(JobSizeLimits.TASKS.at(i).at("maxRetry"), 0);
            }
        }
    }

    private void adjustMinimumsToScaling() {
        long sum = 0;
        for (int i = 0; i < spec.tasks().size(); i++) {
            sum += adjustTaskMinimum(
                    JobSizeLimits.TASKS.at(i).at("minAvailable"),
                    spec.tasks().get(i),
                    old.tasks().get(i));
        }
        FieldPath minimum = FieldPath.SPEC.at("minAvailable");
        long oldSum = old.tasks().stream().mapToLong(Task::minimum).sum();
        boolean unset = !ownership.sentByClient(minimum) || ownership.isZeroInLastApplied(minimum);
        if ((isUnchangedDefault(oldSum, spec.minAvailable(), old.minAvailable()) && unset)
                || isZeroFromManifest(minimum)) {
            jsonPatchBuilder.set(minimum, sum);
        }
    }

    /**
     * A manifest with minAvailable: 0 got the default when the job was created, and must get it again when it is applied again. A
     * patch of that one field does set 0. A replaced job has no record of its manifest, but lacks the defaults of the stored one.
     */
    private boolean isZeroFromManifest(FieldPath minimum) {
        return Objects.equals(spec.minAvailable(), 0)
                && old.minimum() > 0
                && (ownership.isZeroInLastApplied(minimum)
                        || ownership.isServerSideApplied(minimum)
                        || (spec.schedulerName() == null && old.schedulerName() != null)
                        || (lacksTaskDefaults(spec) && !lacksTaskDefaults(old)));
    }

    private static boolean lacksTaskDefaults(JobSpec job) {
        return job.tasks().stream().anyMatch(task -> task.minAvailable() == null || task.maxRetry() == null);
    }

    /** Returns the task's minimum. Added replicas alone do not raise it: they are elastic. */
    private long adjustTaskMinimum(FieldPath minimum, Task task, Task before) {
        long wanted = defaultMinimum(task);
        boolean outgrown = task.minimum() > task.replicas() || partitionMinimum(task) > 0;
        if (outgrown
                && wanted != task.minimum()
                && isUnchangedDefault(defaultMinimum(before), task.minAvailable(), before.minAvailable())
                && !ownership.inManifest(minimum)) {
            jsonPatchBuilder.set(minimum, wanted);
            result.warn(minimum, "changed from %d to %d, to follow the task's size".formatted(task.minimum(), wanted));
            return wanted;
        }
        return task.minimum();
    }

    private static boolean isUnchangedDefault(long byDefault, @Nullable Integer now, @Nullable Integer before) {
        return now != null && now.equals(before) && now == byDefault;
    }

    private static long defaultMinimum(Task task) {
        return partitionMinimum(task) > 0 ? partitionMinimum(task) : task.replicas();
    }

    private static long partitionMinimum(Task task) {
        PartitionPolicy partitions = task.partitionPolicy();
        return partitions == null ? 0 : (long) partitions.minPartitions() * partitions.partitionSize();
    }
}
