package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.api.history.Cause;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides from the results of a job's pods whether it has Completed or Failed, by minSuccess and minAvailable. */
record CompletionRules(JobSnapshot snapshot, JobPods jobPods) {
    /** Completed or Failed, with the reason. */
    record FinalPhase(JobPhase phase, StatusReason reason) {}

    Optional<FinalPhase> byMinSuccess() {
        int succeeded = jobPods.count(PodPhase.SUCCEEDED);
        Integer minSuccess = snapshot.resolved().spec().minSuccess();
        return minSuccess != null
                        && succeeded >= minSuccess
                        && snapshot.resolved().replicas() > 0
                ? Optional.of(completed(
                        "MinSuccessReached",
                        StatusReason.podCountText(succeeded) + " succeeded, and minSuccess is " + minSuccess))
                : Optional.empty();
    }

    /** Empty until every pod has finished, or a failed dependency has made it impossible for the job to complete. */
    Optional<FinalPhase> byResults(TaskDependencies dependencies) {
        ResolvedJobSpec resolved = snapshot.resolved();
        boolean cannotComplete = dependencies.failure().isPresent()
                && resolved.spec().minSuccess() == null
                && jobPods.tasks().stream()
                        .filter(task -> !dependencies.neverStarts(task))
                        .flatMap(task -> task.task().rules().stream())
                        .noneMatch(rule -> rule.action() == Action.COMPLETE_JOB);
        int done = jobPods.finished()
                + jobPods.tasks().stream()
                        .filter(dependencies::neverStarts)
                        .mapToInt(task -> task.task().replicas())
                        .sum();
        if (resolved.replicas() == 0 || (done < resolved.replicas() && !cannotComplete)) {
            return Optional.empty();
        }
        return dependencies
                .failure()
                .map(statusReason -> failed(statusReason.reason(), statusReason.message(), jobPods.tasks()))
                .or(this::unmetTaskMinimum)
                .or(() -> Optional.of(byCount(resolved)));
    }

    private FinalPhase byCount(ResolvedJobSpec resolved) {
        int succeeded = jobPods.count(PodPhase.SUCCEEDED);
        String result = succeeded + " of " + StatusReason.podCountText(resolved.replicas()) + " succeeded";
        Integer minSuccess = resolved.spec().minSuccess();
        if (minSuccess != null) {
            return failed("MinSuccessNotMet", result + ", and minSuccess is " + minSuccess, jobPods.tasks());
        }
        return succeeded >= resolved.requiredPods()
                ? completed("PodsSucceeded", result)
                : failed(
                        "MinAvailableNotMet",
                        resolved.minAvailable() == 0
                                ? result
                                : result + ", and minAvailable is " + resolved.minAvailable(),
                        jobPods.tasks());
    }

    private Optional<FinalPhase> unmetTaskMinimum() {
        if (!snapshot.resolved().enforcesTaskMinimums()) {
            return Optional.empty();
        }
        return jobPods.tasks().stream()
                .filter(task -> task.count(PodPhase.SUCCEEDED) < task.task().minAvailable())
                .findFirst()
                .map(task -> failed(
                        "TaskMinimumNotMet",
                        "task \"" + task.task().name() + "\" needs "
                                + StatusReason.podCountText(task.task().minAvailable()) + " to succeed, and "
                                + task.count(PodPhase.SUCCEEDED) + " did",
                        List.of(task)));
    }

    /** Adds the number of failed pods, if there are any, to the reason why the job completes. */
    static StatusReason withFailedPods(StatusReason why, JobPods jobPods) {
        int failed = jobPods.count(PodPhase.FAILED);
        return failed == 0
                ? why
                : StatusReason.of(why.reason(), why.message() + "; " + Cause.completedWithFailedPods(failed));
    }

    private static FinalPhase completed(String reason, String message) {
        return new FinalPhase(JobPhase.COMPLETED, StatusReason.of(reason, message));
    }

    private FinalPhase failed(String reason, String message, Collection<TaskPods> failedTasks) {
        String example = failedTasks.stream()
                .flatMap(task -> task.firstFailed().stream()
                        .mapToObj(index -> JobPodFacts.name(
                                snapshot.ref().name(), task.task().name(), index)))
                .findFirst()
                .map(name -> "; pod " + name + " failed"
                        + exitCodeText(snapshot.pods().get(name)))
                .orElse("");
        return new FinalPhase(JobPhase.FAILED, StatusReason.withWarning(reason, message + example));
    }

    private static String exitCodeText(@Nullable JobPodFacts pod) {
        return pod == null ? "" : StatusReason.exitCodeText(pod.containers().exitCodes());
    }
}
