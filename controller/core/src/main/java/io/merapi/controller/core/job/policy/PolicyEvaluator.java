package io.merapi.controller.core.job.policy;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.job.lifecycle.JobStateMachine;
import io.merapi.controller.core.job.spec.PolicyRule;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskPods;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches a job's events with its policies: what is to be done now, and what later. */
public final class PolicyEvaluator {
    /** Of actions that are due at one moment, the first here wins. */
    private static final List<Action> PRECEDENCE =
            List.of(Action.COMPLETE_JOB, Action.TERMINATE_JOB, Action.ABORT_JOB, Action.RESTART_JOB);

    private final JobSnapshot snapshot;
    private final JobPods jobPods;
    private final Instant now;
    private final PolicyEventDetector detector;
    private final PolicyTimers policyTimers;
    private final List<TriggeredAction> due = new ArrayList<>();
    private @Nullable Instant nextPendingTimeout;

    public PolicyEvaluator(JobSnapshot snapshot, JobPods jobPods, Instant now) {
        this.snapshot = snapshot;
        this.jobPods = jobPods;
        this.now = now;
        this.detector = new PolicyEventDetector(snapshot, jobPods, now);
        this.policyTimers = new PolicyTimers(snapshot.status().controlledResources());
    }

    /** The first action on the whole job, since it would have swept away the causes of the rest; or else all partial restarts. */
    public List<TriggeredAction> dueActions() {
        policyTimers.retainIf(detector::stillHolds);
        due.addAll(policyTimers.due(now));
        for (PolicyEvent policyEvent : detector.find()) {
            ruleFor(policyEvent).ifPresent(policyRule -> apply(policyRule, policyEvent));
        }
        due.sort(Comparator.comparing(
                        (TriggeredAction triggered) -> triggered.policyEvent().at())
                .thenComparingInt(triggered -> PRECEDENCE.indexOf(triggered.action()))
                .thenComparingInt(triggered -> triggered.policyEvent().index()));
        return due.stream()
                .filter(triggered -> !triggered.isPartial())
                .findFirst()
                .map(List::of)
                .orElse(due);
    }

    private Optional<PolicyRule> ruleFor(PolicyEvent policyEvent) {
        List<PolicyRule> rules = jobPods.task(policyEvent.task())
                .map(task -> task.task().rules())
                .orElse(snapshot.resolved().rules());
        return rules.stream()
                .filter(policyRule -> policyRule.matches(policyEvent.type(), policyEvent.exitCodes()))
                .findFirst();
    }

    private void apply(PolicyRule policyRule, PolicyEvent policyEvent) {
        Action action = policyRule.action();
        Duration timeout = policyRule.timeout();
        if (action == null || !hasEffect(action, policyEvent)) {
            return;
        }
        if (timeout != null && policyEvent.type() == JobEvent.POD_PENDING) {
            // The pod itself says since when, so this needs no stored timer.
            Instant end = policyEvent.at().plus(timeout);
            if (!end.isAfter(now)) {
                due.add(new TriggeredAction(
                        action,
                        new PolicyEvent(policyEvent.type(), policyEvent.task(), policyEvent.index(), List.of(), end)));
            } else if (nextPendingTimeout == null || end.isBefore(nextPendingTimeout)) {
                nextPendingTimeout = end;
            }
        } else if (timeout == null || !timeout.isPositive()) {
            due.add(new TriggeredAction(action, policyEvent));
        } else if (!policyTimers.covers(policyEvent)) {
            policyTimers.start(policyEvent, action, now, timeout);
        }
    }

    private boolean hasEffect(Action action, PolicyEvent policyEvent) {
        Optional<TaskPods> task = jobPods.task(policyEvent.task());
        return switch (action) {
            case RESTART_TASK, RESTART_POD -> task.isPresent();
            case RESTART_PARTITION ->
                task.filter(known -> known.task().spec().partitionPolicy() != null)
                        .isPresent();
            default -> PRECEDENCE.contains(action);
        };
    }

    /** For a job that is being suspended: the results that it has not reacted to wait as timers until it is resumed. */
    public void deferUntilResumed() {
        for (PolicyEvent policyEvent : detector.find()) {
            ruleFor(policyEvent)
                    .filter(_ -> policyEvent.isResult() && !policyTimers.covers(policyEvent))
                    .ifPresent(policyRule -> {
                        Action action = policyRule.action();
                        if (action != null && hasEffect(action, policyEvent)) {
                            policyTimers.start(
                                    policyEvent, action, now, requireNonNullElse(policyRule.timeout(), Duration.ZERO));
                        }
                    });
        }
        policyTimers.drop(Action.ABORT_JOB);
    }

    /** Drops the timers whose cause a restart has just removed, or all of them once the job is ending. */
    public void dropObsoleteTimers(JobPhase phase) {
        policyTimers.retainIf(policyEvent ->
                (JobStateMachine.active(phase) || (JobStateMachine.suspended(phase) && policyEvent.isResult()))
                        && detector.stillHolds(policyEvent));
    }

    public PolicyTimers timers() {
        return policyTimers;
    }

    public Optional<Instant> requeueAt() {
        return Stream.concat(
                        policyTimers.next().map(PolicyTimers.PolicyTimer::due).stream(),
                        Stream.ofNullable(nextPendingTimeout))
                .min(Comparator.naturalOrder());
    }
}
