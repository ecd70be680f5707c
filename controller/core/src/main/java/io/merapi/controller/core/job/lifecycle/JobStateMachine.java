package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.job.state.JobPhases.isActive;
import static io.merapi.controller.core.job.state.JobPhases.isSuspended;

import io.merapi.api.Keys;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.policy.PolicyEvaluator;
import io.merapi.controller.core.job.policy.PolicyEvent;
import io.merapi.controller.core.job.policy.TriggeredAction;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes a job's next phase from users' commands, its policies and its pods. A restart also marks pods for removal in
 * the {@link JobPods} that it is given.
 */
public final class JobStateMachine {
    private final JobSnapshot snapshot;
    private final ResolvedJobSpec resolved;
    private final JobPods jobPods;
    private final Instant now;
    private final PolicyEvaluator policies;
    private final Map<String, String> controlledResources;
    private final RunningTime runningTime;
    private final List<EventContent> events = new ArrayList<>();
    private JobPhase phase;
    private @Nullable StatusReason statusReason;
    private List<TriggeredAction> applied = List.of();
    private int retryCount;
    private boolean restartsAll;

    private JobStateMachine(JobSnapshot snapshot, JobPods jobPods, Instant now) {
        this.snapshot = snapshot;
        this.resolved = snapshot.resolved();
        this.jobPods = jobPods;
        this.now = now;
        this.policies = new PolicyEvaluator(snapshot, jobPods, now);
        this.controlledResources = new LinkedHashMap<>(snapshot.status().controlledResources());
        this.runningTime = new RunningTime(controlledResources);
        this.phase = snapshot.phase();
        this.retryCount = snapshot.status().retryCount();
    }

    /** {@code lostPod} is the reason to show if the job has to wait for a lost pod, and otherwise null. */
    public static PhaseTransition next(
            JobSnapshot snapshot, JobPods jobPods, @Nullable StatusReason lostPod, Instant now) {
        return new JobStateMachine(snapshot, jobPods, now).next(lostPod);
    }

    private PhaseTransition next(@Nullable StatusReason lostPod) {
        boolean edited = SpecEdit.replaceOutdated(snapshot, jobPods, controlledResources);
        if (edited && !SpecEdit.isUnderWay(snapshot)) {
            events.add(EventContent.normal(SpecEdit.REASON.reason(), SpecEdit.REASON.message()));
        }
        boolean commandApplied = cancelOrRetry()
                || UserCommands.takeNext(snapshot, controlledResources)
                        .filter(this::applyCommand)
                        .isPresent();
        if (!commandApplied && !isActive(phase)) {
            // A stopped job keeps the reason for which it was stopped.
            enter(
                    phase,
                    StoredStopReason.read(snapshot)
                            .orElse(StatusReason.of("Stopped", "the job was stopped with no cause recorded")));
        } else if (!commandApplied && edited) {
            statusReason = SpecEdit.REASON;
        } else if (!commandApplied && resolved.isRunnable()) {
            advanceActiveJob();
        }
        if (isSuspended(phase) && isActive(snapshot.phase()) && resolved.isRunnable()) {
            policies.deferUntilResumed();
            // A pod that fails from here on fails because of the suspension, so it gets no result and runs again on
            // resumption.
            jobPods.tasks().forEach(TaskPods::stop);
        }
        if (!isActive(phase)) {
            jobPods.tasks().forEach(TaskPods::forgetEvictions);
        }
        // A lost pod replaces the status reason only of a job that is still stopping or restarting.
        boolean waitsForLostPod =
                lostPod != null && statusReason != null && !phase.isFinal() && phase != JobPhase.ABORTED;
        StoredStopReason.writeTo(controlledResources, waitsForLostPod ? statusReason : null);
        updateRunningTime();
        if (!edited) {
            PolicyRunTime.writeTo(controlledResources, snapshot, phase, now);
        }
        SpecEdit.forgetAgeIfStopped(phase, controlledResources);
        policies.dropObsoleteTimers(phase);
        policies.timers().writeTo(controlledResources);
        jobPods.tasks().forEach(task -> task.writeTo(controlledResources));
        int version =
                snapshot.status().version() + (restartsAll || (isActive(snapshot.phase()) && !isActive(phase)) ? 1 : 0);
        Instant requeueAt = !isActive(phase) || !resolved.isRunnable()
                ? null
                : Stream.concat(policies.requeueAt().stream(), deadline().stream())
                        .min(Comparator.naturalOrder())
                        .orElse(null);
        return new PhaseTransition(
                phase,
                waitsForLostPod ? lostPod : statusReason,
                applied,
                retryCount,
                version,
                jobPods.tasks().stream().anyMatch(TaskPods::hasNewRemovalMarks),
                controlledResources,
                events,
                requeueAt);
    }

    private boolean cancelOrRetry() {
        if (UserCommands.takeRetry(snapshot, jobPods, controlledResources)) {
            jobPods.tasks().forEach(task -> task.restart(task.allIndexes()));
            restartsAll = true;
            retryCount = 0;
            runningTime.reset();
            controlledResources.remove(UserCommands.SUSPEND);
            enter(JobPhase.RESTARTING, StatusReason.of(CancelAndRetry.RETRIED, "the job was retried"));
            return true;
        }
        if (UserCommands.cancels(snapshot)) {
            enter(JobPhase.TERMINATING, StatusReason.of(CancelAndRetry.CANCELLED, "the job was cancelled"));
            // A pod that exits from here on does so because it is deleted, so it gets no result.
            jobPods.tasks().forEach(TaskPods::stop);
            return true;
        }
        return false;
    }

    private boolean applyCommand(UserCommands.RequestedAction requested) {
        String message = requested.source() + " asked for it";
        boolean effective = applyAction(
                requested.action(),
                StatusReason.of(requested.reason(), message),
                true,
                () -> jobPods.tasks().forEach(task -> task.restart(task.allIndexes())));
        events.add(EventContent.normal(
                "CommandIssued",
                requested.source()
                        + (effective
                                ? " is carried out"
                                : " changes nothing in a job that is "
                                        + snapshot.phase().wire())));
        return effective;
    }

    private void advanceActiveJob() {
        var completionRules = new CompletionRules(snapshot, jobPods);
        Optional<CompletionRules.FinalPhase> finalPhase = completionRules.byMinSuccess();
        List<TriggeredAction> triggeredActions = finalPhase.isPresent() ? List.of() : policies.dueActions();
        // The job does not end while a policy's timeout is running, because that policy may restart the finished pods.
        if (triggeredActions.isEmpty() && policies.timers().next().isEmpty()) {
            finalPhase = finalPhase.or(() -> completionRules.byResults(new TaskDependencies(jobPods)));
        }
        Optional<StatusReason> overdue = overdue();
        if (finalPhase.isPresent()) {
            enter(finalPhase.get().phase(), finalPhase.get().reason());
        } else if (overdue.isPresent()
                && triggeredActions.stream().noneMatch(triggered -> triggered.action() == Action.COMPLETE_JOB)) {
            enter(JobPhase.FAILED, overdue.get());
        } else if (!triggeredActions.isEmpty()) {
            applyPolicies(triggeredActions);
        } else if (phase == JobPhase.RESTARTING) {
            continueRestart();
        } else {
            boolean running =
                    phase == JobPhase.PENDING ? jobPods.started() >= resolved.requiredPods() : !tooManyWaiting();
            phase = running ? JobPhase.RUNNING : JobPhase.PENDING;
        }
    }

    private void applyPolicies(List<TriggeredAction> triggeredActions) {
        applied = triggeredActions;
        TriggeredAction first = triggeredActions.getFirst();
        String message = first.policyEvent().describe(snapshot.ref().name()) + ", and the policy for that is "
                + first.action().wire();
        events.add(EventContent.normal("ExecuteAction", message));
        applyAction(
                first.action(),
                StatusReason.of(first.policyEvent().type().wire(), message),
                !triggeredActions.stream().allMatch(this::followsDisruption),
                () -> {
                    for (TaskPods task : jobPods.tasks()) {
                        var indexes = new BitSet();
                        triggeredActions.stream()
                                .map(triggered -> triggered.targets(task.task()))
                                .forEach(range -> indexes.set(range.from(), range.to()));
                        task.restart(indexes);
                    }
                });
    }

    /**
     * Whether the restart is caused by a disruption, and so uses no retry. A disrupted pod's peers fail too, and often
     * first. So any restart that includes a disrupted pod counts, unless the pod that triggered it is known to be at
     * fault. The restart clears the record of the disruption, so each excuses only one restart.
     */
    private boolean followsDisruption(TriggeredAction triggered) {
        PolicyEvent policyEvent = triggered.policyEvent();
        boolean atFault = policyEvent.isOfOnePod()
                && jobPods.task(policyEvent.task())
                        .filter(task -> task.isAtFault(policyEvent.index()))
                        .isPresent();
        return !atFault
                && jobPods.tasks().stream().anyMatch(task -> {
                    TriggeredAction.PodIndexRange range = triggered.targets(task.task());
                    return task.isDisrupted(range.from(), range.to());
                });
    }

    /** Applies one action to the current phase. Returns whether it had an effect. */
    private boolean applyAction(Action action, StatusReason why, boolean mayUseRetry, Runnable restartPods) {
        if (!isActive(phase)) {
            boolean resumes = action == Action.RESUME_JOB && isSuspended(phase);
            if (resumes) {
                jobPods.tasks().forEach(task -> task.restart(task.unfinished()));
                enter(JobPhase.RESTARTING, why);
            }
            return resumes;
        }
        switch (action) {
            case ABORT_JOB -> enter(JobPhase.ABORTING, why);
            case TERMINATE_JOB -> enter(JobPhase.TERMINATING, why);
            case COMPLETE_JOB -> enter(JobPhase.COMPLETING, why);
            case RESTART_JOB, RESTART_TASK, RESTART_POD, RESTART_PARTITION -> {
                // A failure during a restart is assumed to have the same cause, and uses no further retry.
                boolean usesRetry = mayUseRetry && phase != JobPhase.RESTARTING;
                retryCount += usesRetry ? 1 : 0;
                if (usesRetry && retryCount >= resolved.maxAttempts()) {
                    failForMaxRetry(": " + why.message());
                } else {
                    restartPods.run();
                    restartsAll = action == Action.RESTART_JOB;
                    enter(JobPhase.RESTARTING, why);
                }
            }
            case RESUME_JOB, SYNC_JOB, ENQUEUE_JOB, SYNC_QUEUE, OPEN_QUEUE, CLOSE_QUEUE -> {
                return false;
            }
        }
        return true;
    }

    private void continueRestart() {
        int blocked = jobPods.tasks().stream().mapToInt(TaskPods::blocked).sum();
        if (retryCount >= resolved.maxAttempts()) {
            failForMaxRetry("");
        } else if (resolved.replicas() - blocked >= resolved.requiredPods()) {
            phase = jobPods.started() >= resolved.requiredPods() ? JobPhase.RUNNING : JobPhase.PENDING;
        } else {
            statusReason = StoredStopReason.read(snapshot)
                    .orElse(StatusReason.of("WaitingForOldPods", "the pods that are restarted have not gone yet"));
        }
    }

    private void failForMaxRetry(String detail) {
        int attempts = resolved.maxAttempts();
        enter(
                JobPhase.FAILED,
                StatusReason.withWarning(
                        "MaxRetryReached",
                        "the job has used "
                                + (attempts == 1 ? "its one attempt" : "all " + attempts + " of its attempts")
                                + detail));
    }

    /** Skips Completing, Aborting or Terminating for the phase that follows it, if no pod is left to stop. */
    private void enter(JobPhase next, StatusReason why) {
        boolean completes = isActive(phase) && (next == JobPhase.COMPLETING || next == JobPhase.COMPLETED);
        statusReason = completes ? CompletionRules.withFailedPods(why, jobPods) : why;
        phase = !jobPods.allStopped()
                ? next
                : switch (next) {
                    case COMPLETING -> JobPhase.COMPLETED;
                    case ABORTING -> JobPhase.ABORTED;
                    case TERMINATING -> JobPhase.TERMINATED;
                    default -> next;
                };
    }

    /**
     * Whether a Running job falls back to Pending. Missing and lost pods count as waiting, since their replacement can
     * take long if it is refused or the PodGroup is pending again.
     */
    private boolean tooManyWaiting() {
        long withoutPod = jobPods.tasks().stream()
                .mapToLong(task -> task.needingPod().count())
                .sum();
        return jobPods.count(PodPhase.PENDING) + withoutPod > resolved.replicas() - resolved.requiredPods();
    }

    /**
     * A job with dependsOn stays Pending while its first tasks run. They use resources, so the running time starts
     * then.
     */
    private void updateRunningTime() {
        if (isSuspended(phase)) {
            runningTime.pause(now);
        } else if (phase == JobPhase.RUNNING
                || (resolved.hasDependencies() && phase == JobPhase.PENDING && jobPods.count(PodPhase.RUNNING) > 0)) {
            runningTime.start(now);
        }
    }

    private Optional<StatusReason> overdue() {
        return PolicyRunTime.reasonAt(RunTimeRecord.Stage.EXCEEDED, snapshot)
                .or(() -> deadline()
                        .filter(end -> !end.isAfter(now))
                        .map(_ -> StatusReason.withWarning(
                                RunTimeRecord.Stage.EXCEEDED.wire(),
                                "the job ran for longer than its " + Keys.ACTIVE_DEADLINE + " of "
                                        + snapshot.annotation(Keys.ACTIVE_DEADLINE))));
    }

    /** Empty under a QueuePolicy, where the scheduler counts the time and says when it is up. */
    private Optional<Instant> deadline() {
        return JobAnnotations.activeDeadline(snapshot.annotation(Keys.ACTIVE_DEADLINE))
                .filter(_ -> PolicyRunTime.latest(snapshot).isEmpty())
                .flatMap(runningTime::whenItReaches);
    }
}
