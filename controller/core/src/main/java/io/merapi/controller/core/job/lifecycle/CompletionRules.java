package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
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

/** The rules by which a job's pods end it. */
record CompletionRules(JobSnapshot view, JobPods census) {
    record FinalPhase(JobPhase phase, StatusReason reason) {}

    Optional<FinalPhase> byMinSuccess() {
        int succeeded = census.count(PodPhase.SUCCEEDED);
        Integer minSuccess = view.resolved().spec().minSuccess();
        return minSuccess != null && succeeded >= minSuccess && view.resolved().replicas() > 0
                ? Optional.of(completed(
                        "MinSuccessReached",
                        StatusReason.podCountText(succeeded) + " succeeded, and minSuccess is " + minSuccess))
                : Optional.empty();
    }

    /** Once no pod is left to run, or none that could still make the job complete. */
    Optional<FinalPhase> byResults(TaskDependencies taskDependencies) {
        ResolvedJobSpec resolved = view.resolved();
        boolean mustGo = taskDependencies.failure().isPresent()
                && resolved.spec().minSuccess() == null
                && census.tasks().stream()
                        .filter(task -> !taskDependencies.neverStarts(task))
                        .flatMap(task -> task.task().rules().stream())
                        .noneMatch(policyRule -> policyRule.action() == Action.COMPLETE_JOB);
        int over = census.finished()
                + census.tasks().stream()
                        .filter(taskDependencies::neverStarts)
                        .mapToInt(task -> task.task().replicas())
                        .sum();
        if (resolved.replicas() == 0 || (over < resolved.replicas() && !mustGo)) {
            return Optional.empty();
        }
        return taskDependencies
                .failure()
                .map(statusReason -> failed(statusReason.reason(), statusReason.message(), census.tasks()))
                .or(this::unmetTaskMinimum)
                .or(() -> Optional.of(byCount(resolved)));
    }

    private FinalPhase byCount(ResolvedJobSpec resolved) {
        int succeeded = census.count(PodPhase.SUCCEEDED);
        String result = succeeded + " of " + StatusReason.podCountText(resolved.replicas()) + " succeeded";
        Integer minSuccess = resolved.spec().minSuccess();
        if (minSuccess != null) {
            return failed("MinSuccessNotMet", result + ", and minSuccess is " + minSuccess, census.tasks());
        }
        return succeeded >= resolved.requiredPods()
                ? completed("PodsSucceeded", result)
                : failed(
                        "MinAvailableNotMet",
                        resolved.minAvailable() == 0
                                ? result
                                : result + ", and minAvailable is " + resolved.minAvailable(),
                        census.tasks());
    }

    private Optional<FinalPhase> unmetTaskMinimum() {
        if (!view.resolved().enforcesTaskMinimums()) {
            return Optional.empty();
        }
        return census.tasks().stream()
                .filter(task -> task.count(PodPhase.SUCCEEDED) < task.task().minAvailable())
                .findFirst()
                .map(task -> failed(
                        "TaskMinimumNotMet",
                        "task \"" + task.task().name() + "\" needs "
                                + StatusReason.podCountText(task.task().minAvailable()) + " to succeed, and "
                                + task.count(PodPhase.SUCCEEDED) + " did",
                        List.of(task)));
    }

    private static FinalPhase completed(String reason, String message) {
        return new FinalPhase(JobPhase.COMPLETED, StatusReason.of(reason, message));
    }

    private FinalPhase failed(String reason, String message, Collection<TaskPods> failedTasks) {
        String example = failedTasks.stream()
                .flatMap(task -> task.firstFailed().stream()
                        .mapToObj(index ->
                                JobPodFacts.name(view.ref().name(), task.task().name(), index)))
                .findFirst()
                .map(name -> "; pod " + name + " failed" + exit(view.pods().get(name)))
                .orElse("");
        return new FinalPhase(JobPhase.FAILED, StatusReason.withWarning(reason, message + example));
    }

    private static String exit(@Nullable JobPodFacts pod) {
        return pod == null ? "" : StatusReason.exitCodeText(pod.containers().exitCodes());
    }
}
