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
 * Finds a job's events in its state, so that they are the same whether or not the controller was up when they happened. A
 * result raises its event until it is stored, and the reaction is stored in the same write.
 */
record PolicyEventDetector(JobSnapshot view, JobPods census, Instant now) {
    List<PolicyEvent> find() {
        var found = new ArrayList<PolicyEvent>();
        census.tasks().stream().filter(task -> !task.task().rules().isEmpty()).forEach(task -> find(task, found));
        if (!view.resolved().rules().isEmpty() && gangIsPartlyPlaced()) {
            found.add(new PolicyEvent(JobEvent.UNKNOWN, "", 0, List.of(), now));
        }
        return found;
    }

    private void find(TaskPods task, List<PolicyEvent> found) {
        String name = task.task().name();
        // Older pods are those that Volcano kept through a suspension. It has dealt with their results.
        List<JobPodFacts> ended = task.withNewResults().stream()
                .filter(pod -> !pod.predates(view.status().version()))
                .toList();
        for (JobPodFacts pod : ended) {
            if (pod.phase() == PodPhase.FAILED) {
                List<Integer> exitCodes = pod.containers().exitCodes();
                // A pod that was evicted for passing its limits has failed too. Either policy may react, and the retry
                // is spent.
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
                // The time is rounded down, and a timeout must not end early.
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

    /** Whether the cause of a timer has not gone. */
    boolean stillHolds(PolicyEvent policyEvent) {
        if (policyEvent.type() == JobEvent.UNKNOWN) {
            return gangIsPartlyPlaced();
        }
        return census.task(policyEvent.task())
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

    /** A group is also Unknown while we replace one of its pods, which is no reason to act. */
    private boolean gangIsPartlyPlaced() {
        PodGroupStateFacts group = view.group();
        return group != null
                && group.phase() == PodGroupPhase.UNKNOWN
                && group.unschedulable() != null
                && !group.unschedulable().isForMissingPods()
                && census.count(PodPhase.RUNNING) > 0
                && census.count(PodPhase.PENDING) > 0;
    }
}
