package io.merapi.admission.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.Settings;
import io.merapi.admission.core.review.Authorship;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Patch;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.JobVolume;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.batch.Task;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The defaults that come from the stored job: what an update must not lose, and minimums that follow a scaling. */
final class UpdateDefaults {
    private final JobSpec spec;
    private final JobSpec old;
    private final Patch patch;
    private final Findings findings;
    private final Authorship authorship;

    UpdateDefaults(JobSpec spec, JobSpec old, Patch patch, Findings findings) {
        this.spec = spec;
        this.old = old;
        this.patch = patch;
        this.findings = findings;
        this.authorship = new Authorship(patch.result());
    }

    void apply(Settings settings) {
        String scheduler = Wire.text(old.schedulerName(), "");
        if (Wire.text(spec.schedulerName(), "").isEmpty()
                && settings.schedulerNames().contains(scheduler)) {
            patch.set(Field.SPEC.at("schedulerName"), scheduler);
        }
        keepClaimNames();
        if (spec.tasks().size() == old.tasks().size()) {
            keepZeroRetries();
            followScaling();
        }
    }

    /** Without the name that the controller wrote, the job would be given a new and empty claim. */
    private void keepClaimNames() {
        for (int i = 0; i < Math.min(spec.volumes().size(), old.volumes().size()); i++) {
            JobVolume volume = spec.volumes().get(i);
            String name = Wire.text(old.volumes().get(i).volumeClaimName(), "");
            if (volume.volumeClaim() != null
                    && Wire.text(volume.volumeClaimName(), "").isEmpty()
                    && !name.isEmpty()) {
                patch.set(VolumeRules.VOLUMES.at(i).at("volumeClaimName"), name);
            }
        }
    }

    /** Go clients leave a 0 out when they write a job back, and the default would then count as a change. */
    private void keepZeroRetries() {
        Field retries = Field.SPEC.at("maxRetry");
        if (Objects.equals(old.maxRetry(), 0)
                && requireNonNullElse(spec.maxRetry(), JobDefaults.MAX_RETRY) == JobDefaults.MAX_RETRY) {
            patch.set(retries, 0);
            findings.warn(retries, "stays 0; it cannot change once the job exists");
        }
        for (int i = 0; i < spec.tasks().size(); i++) {
            if (Objects.equals(old.tasks().get(i).maxRetry(), 0)
                    && spec.tasks().get(i).maxRetry() == null) {
                patch.set(JobLimits.TASKS.at(i).at("maxRetry"), 0);
            }
        }
    }

    private void followScaling() {
        long sum = 0;
        for (int i = 0; i < spec.tasks().size(); i++) {
            sum += followTask(
                    JobLimits.TASKS.at(i).at("minAvailable"),
                    spec.tasks().get(i),
                    old.tasks().get(i));
        }
        Field minimum = Field.SPEC.at("minAvailable");
        long oldSum = old.tasks().stream().mapToLong(Task::minimum).sum();
        boolean unset = !authorship.sentByClient(minimum) || authorship.isZeroInLastApplied(minimum);
        if ((isLeftAt(oldSum, spec.minAvailable(), old.minAvailable()) && unset) || isZeroFromManifest(minimum)) {
            patch.set(minimum, sum);
        }
    }

    /**
     * A manifest with minAvailable: 0 got the default when the job was created, and must get it again when it is applied again. A
     * patch of that one field does set 0. A replaced job has no record of its manifest, but lacks the defaults of the stored one.
     */
    private boolean isZeroFromManifest(Field minimum) {
        return Objects.equals(spec.minAvailable(), 0)
                && old.minimum() > 0
                && (authorship.isZeroInLastApplied(minimum)
                        || authorship.isAppliedOnServer(minimum)
                        || (spec.schedulerName() == null && old.schedulerName() != null)
                        || (lacksTaskDefaults(spec) && !lacksTaskDefaults(old)));
    }

    private static boolean lacksTaskDefaults(JobSpec job) {
        return job.tasks().stream().anyMatch(task -> task.minAvailable() == null || task.maxRetry() == null);
    }

    /** Returns the task's minimum. Added replicas alone do not raise it: they are elastic. */
    private long followTask(Field minimum, Task task, Task before) {
        long wanted = defaultMinimum(task);
        boolean outgrown = task.minimum() > task.replicas() || partitionMinimum(task) > 0;
        if (outgrown
                && wanted != task.minimum()
                && isLeftAt(defaultMinimum(before), task.minAvailable(), before.minAvailable())
                && !authorship.inManifest(minimum)) {
            patch.set(minimum, wanted);
            findings.warn(
                    minimum, "changed from %d to %d, to follow the task's size".formatted(task.minimum(), wanted));
            return wanted;
        }
        return task.minimum();
    }

    private static boolean isLeftAt(long byDefault, @Nullable Integer now, @Nullable Integer before) {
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
