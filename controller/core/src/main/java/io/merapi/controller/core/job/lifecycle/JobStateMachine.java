package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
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

/** The state machine: the phase that a job moves to, given its orders, its policies and its pods. A restart alters the census. */
public final class JobStateMachine {
    private final JobSnapshot snapshot;
    private final ResolvedJobSpec resolved;
    private final JobPods jobPods;
    private final Instant now;
    private final PolicyEvaluator policyEvaluator;
    private final Map<String, String> controlledResources;
    private final RunningTime runningTime;
    private final List<EventContent> events = new ArrayList<>();
    private JobPhase phase;
    private @Nullable StatusReason statusReason;
    private int retryCount;
    private boolean restartsAll;

    private JobStateMachine(JobSnapshot snapshot, JobPods jobPods, Instant now) {
        this.snapshot = snapshot;
        this.resolved = snapshot.resolved();
        this.jobPods = jobPods;
        this.now = now;
        this.policyEvaluator = new PolicyEvaluator(snapshot, jobPods, now);
        this.controlledResources = new LinkedHashMap<>(snapshot.status().controlledResources());
        this.runningTime = new RunningTime(controlledResources);
        this.phase = snapshot.phase();
        this.retryCount = snapshot.status().retryCount();
    }

    /** {@code lostPod} tells of a lost pod that the job has to wait for. */
    public static PhaseTransition next(
            JobSnapshot snapshot, JobPods jobPods, @Nullable StatusReason lostPod, Instant now) {
        return new JobStateMachine(snapshot, jobPods, now).next(lostPod);
    }

    /** Whether a job in this phase should have its pods and its group. */
    public static boolean active(JobPhase phase) {
        return switch (phase) {
            case PENDING, RUNNING, RESTARTING -> true;
            case COMPLETING, COMPLETED, ABORTING, ABORTED, TERMINATING, TERMINATED, FAILED -> false;
        };
    }

    public static boolean suspended(JobPhase phase) {
        return phase == JobPhase.ABORTING || phase == JobPhase.ABORTED;
    }

    private PhaseTransition next(@Nullable StatusReason lostPod) {
        boolean commandApplied = UserCommands.takeNext(snapshot, controlledResources)
                .filter(this::applyCommand)
                .isPresent();
        if (!commandApplied && !active(phase)) {
            // What stopped a job remains its cause.
            enter(
                    phase,
                    StoredStopReason.read(snapshot)
                            .orElse(StatusReason.of("Stopped", "the job was stopped with no cause recorded")));
        } else if (!commandApplied && resolved.isRunnable()) {
            advanceActiveJob();
        }
        if (suspended(phase) && active(snapshot.phase()) && resolved.isRunnable()) {
            policyEvaluator.deferUntilResumed();
            // What fails from here on does so because the job is stopped, and runs again with it.
            jobPods.tasks().forEach(TaskPods::stop);
        }
        if (!active(phase)) {
            jobPods.tasks().forEach(TaskPods::forgetEvictions);
        }
        // A job that has ended, or is suspended, waits for nothing.
        boolean heldUp = lostPod != null && statusReason != null && !phase.isFinal() && phase != JobPhase.ABORTED;
        StoredStopReason.writeTo(controlledResources, heldUp ? statusReason : null);
        updateRunningTime();
        policyEvaluator.dropObsoleteTimers(phase);
        policyEvaluator.timers().writeTo(controlledResources);
        jobPods.tasks().forEach(task -> task.writeTo(controlledResources));
        int version =
                snapshot.status().version() + (restartsAll || (active(snapshot.phase()) && !active(phase)) ? 1 : 0);
        Instant requeueAt = !active(phase) || !resolved.isRunnable()
                ? null
                : Stream.concat(policyEvaluator.requeueAt().stream(), deadline().stream())
                        .min(Comparator.naturalOrder())
                        .orElse(null);
        return new PhaseTransition(
                phase,
                heldUp ? lostPod : statusReason,
                retryCount,
                version,
                jobPods.tasks().stream().anyMatch(TaskPods::hasNewRemovalMarks),
                controlledResources,
                events,
                requeueAt);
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
        List<TriggeredAction> triggeredActions = finalPhase.isPresent() ? List.of() : policyEvaluator.dueActions();
        // A timer may yet restart what has finished.
        if (triggeredActions.isEmpty() && policyEvaluator.timers().next().isEmpty()) {
            finalPhase = finalPhase.or(() -> completionRules.byResults(new TaskDependencies(jobPods)));
        }
        boolean overdue = deadline().filter(end -> !end.isAfter(now)).isPresent();
        if (finalPhase.isPresent()) {
            enter(finalPhase.get().phase(), finalPhase.get().reason());
        } else if (overdue
                && triggeredActions.stream().noneMatch(triggered -> triggered.action() == Action.COMPLETE_JOB)) {
            enter(
                    JobPhase.FAILED,
                    StatusReason.withWarning(
                            "DeadlineExceeded",
                            "the job ran for longer than its " + Keys.ACTIVE_DEADLINE + " of "
                                    + snapshot.annotation(Keys.ACTIVE_DEADLINE)));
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
                                .forEach(podIndexRange -> indexes.set(podIndexRange.from(), podIndexRange.to()));
                        task.restart(indexes);
                    }
                });
    }

    /**
     * A disruption makes the pod's peers fail too, and often first. So any restart that takes a disrupted pod is put down to it, unless
     * its own cause is known. The restart forgets the disruption, which therefore pays for only one.
     */
    private boolean followsDisruption(TriggeredAction triggered) {
        PolicyEvent policyEvent = triggered.policyEvent();
        boolean atFault = policyEvent.isOfOnePod()
                && jobPods.task(policyEvent.task())
                        .filter(task -> task.isAtFault(policyEvent.index()))
                        .isPresent();
        return !atFault
                && jobPods.tasks().stream().anyMatch(task -> {
                    TriggeredAction.PodIndexRange podIndexRange = triggered.targets(task.task());
                    return task.isDisrupted(podIndexRange.from(), podIndexRange.to());
                });
    }

    /** The table of phase and action. Says whether the action had an effect. */
    private boolean applyAction(Action action, StatusReason why, boolean spendsRetry, Runnable restartPods) {
        if (!active(phase)) {
            boolean resumes = action == Action.RESUME_JOB && suspended(phase);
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
                // What else fails while the job is restarting is taken for part of the same mishap.
                boolean spends = spendsRetry && phase != JobPhase.RESTARTING;
                retryCount += spends ? 1 : 0;
                if (spends && retryCount >= resolved.maxAttempts()) {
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
        int expectations = resolved.maxAttempts();
        enter(
                JobPhase.FAILED,
                StatusReason.withWarning(
                        "MaxRetryReached",
                        "the job has used "
                                + (expectations == 1 ? "its one attempt" : "all " + expectations + " of its attempts")
                                + detail));
    }

    /** A job that is being stopped has arrived once its pods have gone. */
    private void enter(JobPhase next, StatusReason why) {
        statusReason = why;
        phase = !jobPods.allStopped()
                ? next
                : switch (next) {
                    case COMPLETING -> JobPhase.COMPLETED;
                    case ABORTING -> JobPhase.ABORTED;
                    case TERMINATING -> JobPhase.TERMINATED;
                    default -> next;
                };
    }

    /** A lost pod waits too, and for long if its replacement is refused or its group is queued again. */
    private boolean tooManyWaiting() {
        long vacant = jobPods.tasks().stream()
                .mapToLong(task -> task.needingPod().count())
                .sum();
        return jobPods.count(PodPhase.PENDING) + vacant > resolved.replicas() - resolved.requiredPods();
    }

    /** The first stage of a job with dependencies uses its room while the job is still Pending. */
    private void updateRunningTime() {
        boolean staged =
                resolved.tasks().stream().anyMatch(task -> !task.dependencies().isEmpty());
        if (suspended(phase)) {
            runningTime.pause(now);
        } else if (phase == JobPhase.RUNNING
                || (staged && phase == JobPhase.PENDING && jobPods.count(PodPhase.RUNNING) > 0)) {
            runningTime.start(now);
        }
    }

    private Optional<Instant> deadline() {
        return JobAnnotations.activeDeadline(snapshot.annotation(Keys.ACTIVE_DEADLINE))
                .flatMap(runningTime::whenItReaches);
    }
}
