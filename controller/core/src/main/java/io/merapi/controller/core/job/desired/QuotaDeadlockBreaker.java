package io.merapi.controller.core.job.desired;

import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.JobPhases;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.BitSet;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Frees a job's unusable pods while a ResourceQuota has too little left for the job's minimum. Two jobs that each kept
 * some of their pods would otherwise wait for each other for ever. These deletions trigger no policy and use no retry.
 */
public final class QuotaDeadlockBreaker {
    private QuotaDeadlockBreaker() {}

    /** Marks the pods that have no node yet for removal. */
    public static void releaseUnusablePods(JobSnapshot snapshot, JobPods jobPods) {
        PodGroupStateFacts group = snapshot.group();
        if (group == null
                || !group.waitsForQuota()
                || !JobPhases.isActive(snapshot.phase())
                || !snapshot.resolved().isRunnable()) {
            return;
        }
        jobPods.tasks().forEach(task -> remove(task, task.active().stream().filter(pod -> !pod.bound())));
        if (jobPods.terminating() == 0
                && jobPods.finished() == 0
                && snapshot.resolved().enforcesTaskMinimums()) {
            releaseForDependentTasks(jobPods, group);
        }
    }

    /**
     * Avoids a deadlock within one job. A task that depends on others, such as an MPI launcher, may find the quota used
     * up by their pods above minAvailable, which in turn wait for it. Enough of those pods are removed.
     */
    private static void releaseForDependentTasks(JobPods jobPods, PodGroupStateFacts group) {
        var dependencies = new TaskDependencies(jobPods);
        int lacking = jobPods.tasks().stream()
                .filter(task ->
                        !task.task().dependencies().isEmpty() && !task.hasStarted() && !dependencies.isWaiting(task))
                .mapToInt(task -> task.task().minAvailable())
                .sum();
        int spare =
                Math.min(lacking, jobPods.live().size() + lacking - group.spec().minMember());
        for (TaskPods task : jobPods.tasks()) {
            int extra =
                    Math.min(spare, task.count(PodPhase.RUNNING) - task.task().minAvailable());
            if (extra > 0) {
                remove(
                        task,
                        task.active().stream()
                                .sorted(Comparator.comparingInt(JobPodFacts::index)
                                        .reversed())
                                .limit(extra));
                spare -= extra;
            }
        }
    }

    private static void remove(TaskPods task, Stream<JobPodFacts> pods) {
        var indexes = new BitSet();
        pods.forEach(pod -> indexes.set(pod.index()));
        task.restart(indexes);
    }
}
