package io.merapi.admission.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldOwnership;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.JobVolume;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.batch.Task;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Defaults a job update from the stored job: restores fields that the update would lose, and adjusts defaulted minimums
 * when the job is scaled.
 */
final class JobUpdateDefaults {
    private final JobSpec spec;
    private final JobSpec old;
    private final JsonPatchBuilder patch;
    private final ValidationResult result;
    private final FieldOwnership ownership;

    JobUpdateDefaults(JobSpec spec, JobSpec old, JsonPatchBuilder patch, ValidationResult result) {
        this.spec = spec;
        this.old = old;
        this.patch = patch;
        this.result = result;
        this.ownership = new FieldOwnership(patch.patched());
    }

    /**
     * The annotation's or the namespace's queue, if the update leaves the choice to it. The CRD schema turns a missing queue into "default".
     * So that name is taken as a move only if the update edits the stored job, and is not a manifest that is sent again.
     */
    static Optional<String> queueFor(AdmissionRequest request, JobSpec spec, Optional<String> namespaceQueue) {
        boolean isManifest = spec.schedulerName() == null
                || spec.minAvailable() == null
                || lacksTaskDefaults(spec)
                || request.changes(FieldOwnership.LAST_APPLIED);
        return QueueReferenceRules.defaultFor(request, namespaceQueue)
                .filter(_ -> isManifest
                        && !QueueReferenceRules.queueNameOf(request.oldObject()).equals(Keys.DEFAULT_QUEUE));
    }

    void apply(AdmissionSettings settings) {
        String scheduler = WireValues.textOr(old.schedulerName(), "");
        if (WireValues.textOr(spec.schedulerName(), "").isEmpty()
                && settings.schedulerNames().contains(scheduler)) {
            patch.set(FieldPath.SPEC.at("schedulerName"), scheduler);
        }
        keepClaimNames();
        if (spec.tasks().size() == old.tasks().size()) {
            keepZeroRetries();
            adjustMinimumsToScaling();
        }
    }

    /** If an update dropped the PVC name that the controller generated, the job would get a new, empty PVC. */
    private void keepClaimNames() {
        for (int i = 0; i < Math.min(spec.volumes().size(), old.volumes().size()); i++) {
            JobVolume volume = spec.volumes().get(i);
            String name = WireValues.textOr(old.volumes().get(i).volumeClaimName(), "");
            if (volume.volumeClaim() != null
                    && WireValues.textOr(volume.volumeClaimName(), "").isEmpty()
                    && !name.isEmpty()) {
                patch.set(JobVolumeRules.VOLUMES.at(i).at("volumeClaimName"), name);
            }
        }
    }

    /**
     * Go clients omit maxRetry: 0 when they write a job back, and the default of 3 would then be denied as a change.
     */
    private void keepZeroRetries() {
        FieldPath retries = FieldPath.SPEC.at("maxRetry");
        if (Objects.equals(old.maxRetry(), 0)
                && requireNonNullElse(spec.maxRetry(), JobDefaults.MAX_RETRY) == JobDefaults.MAX_RETRY) {
            patch.set(retries, 0);
            result.warn(retries, "stays 0; it cannot change once the job exists");
        }
        for (int i = 0; i < spec.tasks().size(); i++) {
            if (Objects.equals(old.tasks().get(i).maxRetry(), 0)
                    && spec.tasks().get(i).maxRetry() == null) {
                patch.set(JobSizeLimits.TASKS.at(i).at("maxRetry"), 0);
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
            patch.set(minimum, sum);
        }
    }

    /**
     * Whether minAvailable: 0 comes from a manifest that is applied again. It was defaulted on create, so it must be
     * defaulted again, whereas a patch of that one field really sets 0. A manifest sent with kubectl replace is not
     * recorded, and is recognized by lacking the defaults that the stored job has.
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

    /** Returns the task's new minimum. Adding replicas does not raise it, because the added pods are elastic. */
    private long adjustTaskMinimum(FieldPath minimum, Task task, Task before) {
        long wanted = defaultMinimum(task);
        boolean mustFollowSize = task.minimum() > task.replicas() || partitionMinimum(task) > 0;
        if (mustFollowSize
                && wanted != task.minimum()
                && isUnchangedDefault(defaultMinimum(before), task.minAvailable(), before.minAvailable())
                && !ownership.inManifest(minimum)) {
            patch.set(minimum, wanted);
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
