package io.merapi.controller.core.job.policy;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskPods;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Derives policy events from a job's current state, so that they are the same whether or not the controller was running
 * when they happened. A pod's result raises its event until the result is stored, and the policy's action is stored in
 * the same write.
 */
record PolicyEventDetector(JobSnapshot snapshot, JobPods jobPods, Instant now) {
    List<PolicyEvent> find() {
        var found = new ArrayList<PolicyEvent>();
        jobPods.tasks().stream().filter(task -> !task.task().rules().isEmpty()).forEach(task -> find(task, found));
        if (!snapshot.resolved().rules().isEmpty() && gangIsPartlyPlaced()) {
            found.add(new PolicyEvent(JobEvent.UNKNOWN, "", 0, List.of(), now));
        }
        return found;
    }

    private void find(TaskPods task, List<PolicyEvent> found) {
        String name = task.task().name();
        // A pod of an older job version is one that Volcano's controller kept through a suspension. That controller has
        // handled its result.
        List<JobPodFacts> ended = task.withNewResults().stream()
                .filter(pod -> !pod.predates(snapshot.status().version()))
                .toList();
        for (JobPodFacts pod : ended) {
            if (pod.phase() == PodPhase.FAILED) {
                List<Integer> exitCodes = pod.containers().exitCodes();
                // A pod that was evicted for exceeding its limits matches PodFailed if there is such a policy, and
                // otherwise PodEvicted. Either uses a retry.
                JobEvent event = pod.exceededLimits() && !task.hasRuleFor(JobEvent.POD_FAILED, exitCodes)
                        ? JobEvent.POD_EVICTED
                        : JobEvent.POD_FAILED;
                found.add(new PolicyEvent(event, name, pod.index(), exitCodes, endOf(pod)));
            }
        }
        if (isComplete(task)) {
            ended.stream()
                    .max(Comparator.comparing(this::endOf))
                    .ifPresent(last -> found.add(
                            new PolicyEvent(JobEvent.TASK_COMPLETED, name, last.index(), List.of(), endOf(last))));
        }
        task.evicted().forEach(index -> found.add(new PolicyEvent(JobEvent.POD_EVICTED, name, index, List.of(), now)));
        boolean timesPending = task.hasRuleFor(JobEvent.POD_PENDING, List.of());
        for (JobPodFacts pod : timesPending ? task.active() : List.<JobPodFacts>of()) {
            if (pod.phase() == PodPhase.PENDING) {
                // The creation time is rounded down to a second, so one is added to keep the timeout from ending early.
                found.add(new PolicyEvent(
                        JobEvent.POD_PENDING,
                        name,
                        pod.index(),
                        List.of(),
                        pod.created().plusSeconds(1)));
            }
        }
        if (restartsTooOften(task)) {
            task.active().stream()
                    .max(Comparator.comparingInt(pod -> pod.containers().restarts()))
                    .ifPresent(worst ->
                            found.add(new PolicyEvent(JobEvent.TASK_FAILED, name, worst.index(), List.of(), now)));
        }
    }

    /** Whether the condition that started a timer is still true. */
    boolean stillHolds(PolicyEvent policyEvent) {
        if (policyEvent.type() == JobEvent.UNKNOWN) {
            return gangIsPartlyPlaced();
        }
        return jobPods.task(policyEvent.task())
                .filter(task -> policyEvent.index() < task.task().replicas()
                        && switch (policyEvent.type()) {
                            case POD_FAILED -> task.hasFailed(policyEvent.index());
                            case POD_EVICTED ->
                                task.awaitsReplacement(policyEvent.index())
                                        || (task.hasFailed(policyEvent.index()) && task.isAtFault(policyEvent.index()));
                            case TASK_COMPLETED -> isComplete(task);
                            case TASK_FAILED -> restartsTooOften(task) && task.mayCreate(policyEvent.index());
                            default -> false;
                        })
                .isPresent();
    }

    private Instant endOf(JobPodFacts pod) {
        Instant end = pod.containers().endedAt();
        return end.equals(Instant.EPOCH) || end.isAfter(now) ? now : end;
    }

    private static boolean isComplete(TaskPods task) {
        return task.task().replicas() > 0
                && task.count(PodPhase.SUCCEEDED) >= task.task().replicas();
    }

    private static boolean restartsTooOften(TaskPods task) {
        return task.active().stream()
                        .mapToLong(pod -> pod.containers().restarts())
                        .sum()
                >= task.task().restartLimit();
    }

    /**
     * Whether to raise the event Unknown. A PodGroup also has that phase while the controller replaces one of its pods,
     * which does not count.
     */
    private boolean gangIsPartlyPlaced() {
        PodGroupStateFacts group = snapshot.group();
        return group != null
                && group.phase() == PodGroupPhase.UNKNOWN
                && group.unschedulable() != null
                && !group.unschedulable().isForMissingPods()
                && jobPods.count(PodPhase.RUNNING) > 0
                && jobPods.count(PodPhase.PENDING) > 0;
    }
}
