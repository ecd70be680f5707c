package io.merapi.controller.core.job.desired;

import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.lifecycle.JobStateMachine;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.BitSet;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * What a job does while the scheduler says that a ResourceQuota has too little left for its minimum. Two jobs that each kept part of
 * their pods would wait for each other for ever, so the job gives back the pods that are of no use yet. That raises no event and spends
 * no retry.
 */
public final class ResourceQuotaRelease {
    private ResourceQuotaRelease() {}

    /** Marks those pods for removal. */
    public static void releaseUnusablePods(JobSnapshot snapshot, JobPods jobPods) {
        PodGroupStateFacts group = snapshot.group();
        if (group == null
                || !group.waitsForQuota()
                || !JobStateMachine.active(snapshot.phase())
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

    /** A task that waited for others, as an MPI launcher does, may find the quota taken by their extra pods, which wait for it in turn. */
    private static void releaseForDependentTasks(JobPods jobPods, PodGroupStateFacts group) {
        var taskDependencies = new TaskDependencies(jobPods);
        int lacking = jobPods.tasks().stream()
                .filter(task -> !task.task().dependencies().isEmpty()
                        && !task.hasStarted()
                        && !taskDependencies.isWaiting(task))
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
