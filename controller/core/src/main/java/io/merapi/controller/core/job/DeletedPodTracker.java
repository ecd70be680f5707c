package io.merapi.controller.core.job;

import io.merapi.api.batch.Job;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * Remembers a job's deleted pods until its stored status has recorded them. Otherwise the result of a pod that is
 * deleted right after it finishes would be lost.
 */
final class DeletedPodTracker {
    private final Map<String, JobPodFacts> byName = new HashMap<>();

    /** The job's resourceVersion at its last plan. */
    private String jobVersion = "";

    private String jobVersionAtLastDeletion = "";

    Collection<JobPodFacts> pods() {
        return byName.values();
    }

    /** To be called before each plan. */
    void observeJob(Job job, ResolvedJobSpec resolved) {
        jobVersion = job.getMetadata().getResourceVersion();
        if (byName.isEmpty() || job.getStatus() == null) {
            return;
        }
        // A pod that the controller removed is dropped while its removal mark is stored. Later it would look like an
        // eviction.
        for (ResolvedJobSpec.ResolvedTask task : resolved.tasks()) {
            var stored = new TaskPods(task, job.getStatus().controlledResources(), 0, false);
            byName.values().removeIf(pod -> pod.task().equals(task.name()) && stored.isMarkedForRemoval(pod.index()));
        }
    }

    /** For a finished pod whose next version has no result, as when its deletion begins. */
    void keepResult(JobPodFacts finished) {
        byName.put(finished.name(), finished);
    }

    void podDeleted(JobPodFacts last) {
        jobVersionAtLastDeletion = jobVersion;
        if (last.hasResult() || last.disrupted() || !last.outOfSync()) {
            byName.merge(last.name(), last, DeletedPodTracker::preferResult);
        }
    }

    /**
     * The earlier result is kept, unless it was a disruption's: that pod was replaced, and the replacement may have a
     * result.
     */
    private static JobPodFacts preferResult(JobPodFacts earlier, JobPodFacts later) {
        return earlier.hasResult() && (!earlier.disrupted() || earlier.uid().equals(later.uid())) ? earlier : later;
    }

    /**
     * For when the stored status is up to date. A disrupted pod is kept until the job's resourceVersion changes,
     * because a status write that was planned while the pod still ran may yet succeed, and erase the record of its
     * disruption.
     */
    void forgetRecorded() {
        boolean versionChanged = !jobVersion.equals(jobVersionAtLastDeletion);
        byName.values().removeIf(pod -> versionChanged || !pod.disrupted());
    }
}
