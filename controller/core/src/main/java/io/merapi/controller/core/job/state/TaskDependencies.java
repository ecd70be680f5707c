package io.merapi.controller.core.job.state;

import static java.util.Objects.requireNonNull;

import io.merapi.api.batch.DependsOn;
import io.merapi.controller.core.facts.PodPhase;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Evaluates the tasks' dependsOn: which must still wait, and which can never start. A task that has started never waits
 * again, whatever happens to its dependencies.
 */
public final class TaskDependencies {
    private final JobPods jobPods;
    private final Set<TaskPods> waiting = new LinkedHashSet<>();
    private final Set<TaskPods> neverStarting = new HashSet<>();

    public TaskDependencies(JobPods jobPods) {
        this.jobPods = jobPods;
        for (TaskPods task : jobPods.tasks()) {
            if (!task.task().dependencies().isEmpty()
                    && !task.hasStarted()
                    && !satisfied(task, TaskDependencies::isReady)) {
                waiting.add(task);
            }
        }
        boolean changed = !waiting.isEmpty();
        while (changed) {
            changed = neverStarting.addAll(waiting.stream()
                    .filter(task -> !satisfied(task, this::mayBecomeReady))
                    .toList());
        }
    }

    private boolean satisfied(TaskPods task, Predicate<TaskPods> test) {
        DependsOn dependsOn = requireNonNull(task.task().spec().dependsOn());
        return "any".equals(dependsOn.iteration())
                ? dependenciesOf(task).anyMatch(test)
                : dependenciesOf(task).allMatch(test);
    }

    private Stream<TaskPods> dependenciesOf(TaskPods task) {
        return task.task().dependencies().stream().flatMap(name -> jobPods.task(name).stream());
    }

    private static boolean isReady(TaskPods task) {
        long ready = task.active().stream()
                .filter(pod ->
                        pod.phase() == PodPhase.RUNNING && pod.containers().ready())
                .count();
        return ready + task.count(PodPhase.SUCCEEDED) >= task.task().minAvailable();
    }

    private boolean mayBecomeReady(TaskPods task) {
        int possible = neverStarting.contains(task) ? 0 : task.task().replicas() - task.count(PodPhase.FAILED);
        return possible >= task.task().minAvailable();
    }

    public boolean isWaiting(TaskPods task) {
        return waiting.contains(task);
    }

    /** Whether too many of the pods that it waits for have failed. */
    public boolean neverStarts(TaskPods task) {
        return neverStarting.contains(task);
    }

    public Optional<StatusReason> failure() {
        return waiting.stream()
                .filter(neverStarting::contains)
                .findFirst()
                .map(task -> StatusReason.withWarning(
                        "DependencyFailed",
                        "task " + quoted(task) + " can never start, as too few pods are left in "
                                + names(task, other -> !mayBecomeReady(other))));
    }

    /** Reports a waiting task. It prefers one whose dependencies are not waiting themselves. */
    public Optional<StatusReason> waitingFor() {
        return waiting.stream()
                .min(Comparator.comparing(task -> dependenciesOf(task).anyMatch(waiting::contains)))
                .map(task -> StatusReason.of(
                        "WaitingForDependency",
                        "task " + quoted(task) + " waits for " + names(task, other -> !isReady(other))
                                + " to be ready or to succeed"));
    }

    private String names(TaskPods task, Predicate<TaskPods> which) {
        return dependenciesOf(task).filter(which).map(TaskDependencies::quoted).collect(Collectors.joining(", "));
    }

    private static String quoted(TaskPods task) {
        return "\"" + task.task().name() + "\"";
    }
}
