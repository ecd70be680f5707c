package io.merapi.controller.core.job;

import io.merapi.api.Wire;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.controller.core.PodPhase;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The state machine: the phase that a job moves to, given its pods. */
final class Lifecycle {
    private static final int DEFAULT_MAX_RETRY = 3;

    /** {@code cause} is null while the job is under way, when its circumstances speak for it. */
    record Step(JobPhase phase, @Nullable Cause cause) {}

    private final JobView view;
    private final Blueprint blueprint;
    private final Census census;

    Lifecycle(JobView view, Census census) {
        this.view = view;
        this.blueprint = view.blueprint();
        this.census = census;
    }

    /** Whether a job in this phase should have its pods and its group. */
    static boolean active(JobPhase phase) {
        return switch (phase) {
            case PENDING, RUNNING, RESTARTING -> true;
            case COMPLETING, COMPLETED, ABORTING, ABORTED, TERMINATING, TERMINATED, FAILED -> false;
        };
    }

    Step next() {
        JobPhase phase = view.phase();
        if (active(phase) && !blueprint.runnable()) {
            return underWay(phase);
        }
        return switch (phase) {
            case PENDING ->
                ending().orElseGet(() -> underWay(census.started() >= blueprint.quorum() ? JobPhase.RUNNING : phase));
            case RUNNING -> ending().orElseGet(() -> underWay(tooManyWaiting() ? JobPhase.PENDING : phase));
            case RESTARTING -> restarting();
            case COMPLETING -> stopped(census.drained() ? JobPhase.COMPLETED : phase);
            case ABORTING -> stopped(census.drained() ? JobPhase.ABORTED : phase);
            case TERMINATING -> stopped(census.drained() ? JobPhase.TERMINATED : phase);
            case COMPLETED, ABORTED, TERMINATED, FAILED -> stopped(phase);
        };
    }

    /** A lost pod waits too, and for long if its replacement is refused or its group is queued again. */
    private boolean tooManyWaiting() {
        long missing = census.tasks().stream()
                .mapToLong(task -> task.missing().count())
                .sum();
        return census.count(PodPhase.PENDING) + missing > blueprint.replicas() - blueprint.quorum();
    }

    private Optional<Step> ending() {
        int succeeded = census.count(PodPhase.SUCCEEDED);
        Integer minSuccess = blueprint.spec().minSuccess();
        if (blueprint.replicas() == 0) {
            return Optional.empty();
        }
        if (minSuccess != null && succeeded >= minSuccess) {
            return Optional.of(completed(
                    "MinSuccessReached", Cause.pods(succeeded) + " succeeded, and minSuccess is " + minSuccess));
        }
        if (census.finished() < blueprint.replicas()) {
            return Optional.empty();
        }
        String result = succeeded + " of " + Cause.pods(blueprint.replicas()) + " succeeded";
        return Optional.of(unmetTaskMinimum().orElseGet(() -> {
            if (minSuccess != null) {
                return failed("MinSuccessNotMet", result + ", and minSuccess is " + minSuccess, census.tasks());
            }
            return succeeded >= blueprint.quorum()
                    ? completed("PodsSucceeded", result)
                    : failed(
                            "MinAvailableNotMet",
                            blueprint.minimum() == 0 ? result : result + ", and minAvailable is " + blueprint.minimum(),
                            census.tasks());
        }));
    }

    private Optional<Step> unmetTaskMinimum() {
        if (!blueprint.enforcesTaskMinimums()) {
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

    private Step restarting() {
        Integer maxRetry = blueprint.spec().maxRetry();
        int allowed = maxRetry == null || maxRetry == 0 ? DEFAULT_MAX_RETRY : maxRetry;
        if (view.status().retryCount() >= allowed) {
            return failed("MaxRetryReached", "the job has used all " + allowed + " of its attempts", census.tasks());
        }
        boolean ready = blueprint.replicas() - census.terminating() >= blueprint.minimum();
        return underWay(ready ? JobPhase.PENDING : JobPhase.RESTARTING);
    }

    private static Step underWay(JobPhase phase) {
        return new Step(phase, null);
    }

    /** What stopped a job remains its cause. */
    private Step stopped(JobPhase phase) {
        JobState state = view.state();
        return new Step(
                phase,
                Cause.of(
                        Wire.text(state.reason(), "Stopped"),
                        Wire.text(state.message(), "the job was stopped with no cause recorded")));
    }

    private static Step completed(String reason, String message) {
        return new Step(JobPhase.COMPLETED, Cause.of(reason, message));
    }

    private Step failed(String reason, String message, Collection<TaskCensus> culprits) {
        String example = culprits.stream()
                .flatMap(task -> task.firstFailed().stream()
                        .mapToObj(index ->
                                PodFact.name(view.ref().name(), task.task().name(), index)))
                .findFirst()
                .map(name -> "; pod " + name + " failed" + exit(view.pods().get(name)))
                .orElse("");
        return new Step(JobPhase.FAILED, Cause.trouble(reason, message + example));
    }

    private static String exit(@Nullable PodFact pod) {
        return pod == null || pod.exitCode() == 0 ? "" : " with exit code " + pod.exitCode();
    }
}
