package io.merapi.controller.core.job;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.PodPhase;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rules by which a job's pods end it. */
record Ending(JobView view, Census census) {
    record Verdict(JobPhase phase, Cause cause) {}

    Optional<Verdict> byMinSuccess() {
        int succeeded = census.count(PodPhase.SUCCEEDED);
        Integer minSuccess = view.blueprint().spec().minSuccess();
        return minSuccess != null && succeeded >= minSuccess && view.blueprint().replicas() > 0
                ? Optional.of(completed(
                        "MinSuccessReached", Cause.pods(succeeded) + " succeeded, and minSuccess is " + minSuccess))
                : Optional.empty();
    }

    /** Once no pod is left to run, or none that could still make the job complete. */
    Optional<Verdict> byResults(Dependencies dependencies) {
        Blueprint blueprint = view.blueprint();
        boolean doomed = dependencies.failure().isPresent()
                && blueprint.spec().minSuccess() == null
                && census.tasks().stream()
                        .filter(task -> !dependencies.neverStarts(task))
                        .flatMap(task -> task.task().rules().stream())
                        .noneMatch(rule -> rule.action() == Action.COMPLETE_JOB);
        int over = census.finished()
                + census.tasks().stream()
                        .filter(dependencies::neverStarts)
                        .mapToInt(task -> task.task().replicas())
                        .sum();
        if (blueprint.replicas() == 0 || (over < blueprint.replicas() && !doomed)) {
            return Optional.empty();
        }
        return dependencies
                .failure()
                .map(cause -> failed(cause.reason(), cause.message(), census.tasks()))
                .or(this::unmetTaskMinimum)
                .or(() -> Optional.of(byCount(blueprint)));
    }

    private Verdict byCount(Blueprint blueprint) {
        int succeeded = census.count(PodPhase.SUCCEEDED);
        String result = succeeded + " of " + Cause.pods(blueprint.replicas()) + " succeeded";
        Integer minSuccess = blueprint.spec().minSuccess();
        if (minSuccess != null) {
            return failed("MinSuccessNotMet", result + ", and minSuccess is " + minSuccess, census.tasks());
        }
        return succeeded >= blueprint.quorum()
                ? completed("PodsSucceeded", result)
                : failed(
                        "MinAvailableNotMet",
                        blueprint.minimum() == 0 ? result : result + ", and minAvailable is " + blueprint.minimum(),
                        census.tasks());
    }

    private Optional<Verdict> unmetTaskMinimum() {
        if (!view.blueprint().enforcesTaskMinimums()) {
            return Optional.empty();
        }
        return census.tasks().stream()
                .filter(task -> task.count(PodPhase.SUCCEEDED) < task.task().minimum())
                .findFirst()
                .map(task -> failed(
                        "TaskMinimumNotMet",
                        "task \"" + task.task().name() + "\" needs "
                                + Cause.pods(task.task().minimum()) + " to succeed, and "
                                + task.count(PodPhase.SUCCEEDED) + " did",
                        List.of(task)));
    }

    private static Verdict completed(String reason, String message) {
        return new Verdict(JobPhase.COMPLETED, Cause.of(reason, message));
    }

    private Verdict failed(String reason, String message, Collection<TaskCensus> culprits) {
        String example = culprits.stream()
                .flatMap(task -> task.firstFailed().stream()
                        .mapToObj(index ->
                                PodFact.name(view.ref().name(), task.task().name(), index)))
                .findFirst()
                .map(name -> "; pod " + name + " failed" + exit(view.pods().get(name)))
                .orElse("");
        return new Verdict(JobPhase.FAILED, Cause.trouble(reason, message + example));
    }

    private static String exit(@Nullable PodFact pod) {
        return pod == null ? "" : Cause.exit(pod.containers().exitCodes());
    }
}
