package io.merapi.controller.core.job;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.PodPhase;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Finds a job's events in its state, so that they are the same whether or not the controller was up when they happened. A
 * result raises its event until it is stored, and the reaction is stored in the same write.
 */
record Incidents(JobView view, Census census, Instant now) {
    List<Incident> find() {
        var found = new ArrayList<Incident>();
        census.tasks().stream().filter(task -> !task.task().rules().isEmpty()).forEach(task -> find(task, found));
        if (!view.blueprint().rules().isEmpty() && gangIsSplit()) {
            found.add(new Incident(JobEvent.UNKNOWN, "", 0, List.of(), now));
        }
        return found;
    }

    private void find(TaskCensus task, List<Incident> found) {
        String name = task.task().name();
        // Older pods are those that Volcano kept through a suspension. It has dealt with their results.
        List<PodFact> ended = task.newlyEnded().stream()
                .filter(pod -> !pod.predates(view.status().version()))
                .toList();
        for (PodFact pod : ended) {
            if (pod.phase() == PodPhase.FAILED) {
                List<Integer> exitCodes = pod.containers().exitCodes();
                // A pod that was evicted for passing its limits has failed too. Either policy may react, and the retry
                // is spent.
                JobEvent event = pod.pastLimits() && !task.hasRuleFor(JobEvent.POD_FAILED, exitCodes)
                        ? JobEvent.POD_EVICTED
                        : JobEvent.POD_FAILED;
                found.add(new Incident(event, name, pod.index(), exitCodes, endOf(pod)));
            }
        }
        if (isComplete(task)) {
            ended.stream()
                    .max(Comparator.comparing(this::endOf))
                    .ifPresent(last -> found.add(
                            new Incident(JobEvent.TASK_COMPLETED, name, last.index(), List.of(), endOf(last))));
        }
        task.evicted().forEach(index -> found.add(new Incident(JobEvent.POD_EVICTED, name, index, List.of(), now)));
        boolean timesPending = task.hasRuleFor(JobEvent.POD_PENDING, List.of());
        for (PodFact pod : timesPending ? task.active() : List.<PodFact>of()) {
            if (pod.phase() == PodPhase.PENDING) {
                // The time is rounded down, and a timeout must not end early.
                found.add(new Incident(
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
                            found.add(new Incident(JobEvent.TASK_FAILED, name, worst.index(), List.of(), now)));
        }
    }

    /** Whether the cause of a timer has not gone. */
    boolean stillHolds(Incident incident) {
        if (incident.event() == JobEvent.UNKNOWN) {
            return gangIsSplit();
        }
        return census.task(incident.task())
                .filter(task -> incident.index() < task.task().replicas()
                        && switch (incident.event()) {
                            case POD_FAILED -> task.hasFailed(incident.index());
                            case POD_EVICTED ->
                                task.awaitsReplacement(incident.index())
                                        || (task.hasFailed(incident.index()) && task.isAtFault(incident.index()));
                            case TASK_COMPLETED -> isComplete(task);
                            case TASK_FAILED -> restartsTooOften(task) && task.mayCreate(incident.index());
                            default -> false;
                        })
                .isPresent();
    }

    private Instant endOf(PodFact pod) {
        Instant end = pod.containers().endedAt();
        return end.equals(Instant.EPOCH) || end.isAfter(now) ? now : end;
    }

    private static boolean isComplete(TaskCensus task) {
        return task.task().replicas() > 0
                && task.count(PodPhase.SUCCEEDED) >= task.task().replicas();
    }

    private static boolean restartsTooOften(TaskCensus task) {
        return task.active().stream()
                        .mapToLong(pod -> pod.containers().restarts())
                        .sum()
                >= task.task().restartLimit();
    }

    /** A group is also Unknown while we replace one of its pods, which is no reason to act. */
    private boolean gangIsSplit() {
        GroupFact group = view.group();
        return group != null
                && group.phase() == PodGroupPhase.UNKNOWN
                && group.waiting() != null
                && !group.waiting().isForPods()
                && census.count(PodPhase.RUNNING) > 0
                && census.count(PodPhase.PENDING) > 0;
    }
}
