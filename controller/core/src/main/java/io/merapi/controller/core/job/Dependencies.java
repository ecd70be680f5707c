package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNull;

import io.merapi.api.batch.DependsOn;
import io.merapi.controller.core.PodPhase;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which of a job's tasks may have pods. A task that has begun stays free, whatever becomes of those it waited for. */
final class Dependencies {
    private final Census census;
    private final Set<TaskCensus> waiting = new LinkedHashSet<>();
    private final Set<TaskCensus> hopeless = new HashSet<>();

    Dependencies(Census census) {
        this.census = census;
        for (TaskCensus task : census.tasks()) {
            if (!task.task().dependencies().isEmpty() && !task.hasBegun() && !satisfied(task, Dependencies::isUp)) {
                waiting.add(task);
            }
        }
        boolean spreading = !waiting.isEmpty();
        while (spreading) {
            spreading = hopeless.addAll(waiting.stream()
                    .filter(task -> !satisfied(task, this::mayComeUp))
                    .toList());
        }
    }

    private boolean satisfied(TaskCensus task, Predicate<TaskCensus> test) {
        DependsOn dependsOn = requireNonNull(task.task().spec().dependsOn());
        return "any".equals(dependsOn.iteration())
                ? others(task).anyMatch(test)
                : others(task).allMatch(test);
    }

    private Stream<TaskCensus> others(TaskCensus task) {
        return task.task().dependencies().stream().flatMap(name -> census.task(name).stream());
    }

    private static boolean isUp(TaskCensus task) {
        long ready = task.active().stream()
                .filter(pod ->
                        pod.phase() == PodPhase.RUNNING && pod.containers().ready())
                .count();
        return ready + task.count(PodPhase.SUCCEEDED) >= task.task().minimum();
    }

    private boolean mayComeUp(TaskCensus task) {
        int possible = hopeless.contains(task) ? 0 : task.task().replicas() - task.count(PodPhase.FAILED);
        return possible >= task.task().minimum();
    }

    boolean holdsBack(TaskCensus task) {
        return waiting.contains(task);
    }

    /** Whether too many of the pods that it waits for have failed. */
    boolean neverStarts(TaskCensus task) {
        return hopeless.contains(task);
    }

    Optional<Cause> failure() {
        return waiting.stream()
                .filter(hopeless::contains)
                .findFirst()
                .map(task -> Cause.trouble(
                        "DependencyFailed",
                        "task " + quoted(task) + " can never start, as too few pods are left in "
                                + names(task, other -> !mayComeUp(other))));
    }

    /** Names a task that is next in line, unless they all wait for each other. */
    Optional<Cause> waitingFor() {
        return waiting.stream()
                .min(Comparator.comparing(task -> others(task).anyMatch(waiting::contains)))
                .map(task -> Cause.of(
                        "WaitingForDependency",
                        "task " + quoted(task) + " waits for " + names(task, other -> !isUp(other))
                                + " to be ready or to succeed"));
    }

    private String names(TaskCensus task, Predicate<TaskCensus> which) {
        return others(task).filter(which).map(Dependencies::quoted).collect(Collectors.joining(", "));
    }

    private static String quoted(TaskCensus task) {
        return "\"" + task.task().name() + "\"";
    }
}
