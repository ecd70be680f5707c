package io.merapi.controller.core.job.policy;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.job.spec.PolicyRule;
import io.merapi.controller.core.job.state.JobPhases;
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

/**
 * Matches a job's events against its lifecycle policies. It returns the actions that are due, and starts timers for
 * policies with a timeout.
 */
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

    /**
     * Returns the earliest action on the whole job if there is one, since it removes the causes of all others.
     * Otherwise returns every due restart of a task, partition or pod.
     */
    public List<TriggeredAction> dueActions() {
        policyTimers.retainIf(detector::stillHolds);
        due.addAll(policyTimers.due(now));
        for (PolicyEvent policyEvent : detector.find()) {
            ruleFor(policyEvent).ifPresent(rule -> apply(rule, policyEvent));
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
                .filter(rule -> rule.matches(policyEvent.type(), policyEvent.exitCodes()))
                .findFirst();
    }

    private void apply(PolicyRule rule, PolicyEvent policyEvent) {
        Action action = rule.action();
        Duration timeout = rule.timeout();
        if (action == null || !hasEffect(action, policyEvent)) {
            return;
        }
        if (timeout != null && policyEvent.type() == JobEvent.POD_PENDING) {
            // The pod's creation time gives the start, so no timer needs to be stored.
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

    /**
     * For a job that is being suspended. Pod failures and task completions that no policy has handled yet become
     * timers, which fire after it is resumed.
     */
    public void deferUntilResumed() {
        for (PolicyEvent policyEvent : detector.find()) {
            ruleFor(policyEvent)
                    .filter(_ -> policyEvent.isResult() && !policyTimers.covers(policyEvent))
                    .ifPresent(rule -> {
                        Action action = rule.action();
                        if (action != null && hasEffect(action, policyEvent)) {
                            policyTimers.start(
                                    policyEvent, action, now, requireNonNullElse(rule.timeout(), Duration.ZERO));
                        }
                    });
        }
        policyTimers.drop(Action.ABORT_JOB);
    }

    /** Drops the timers whose cause a restart has just removed, or all of them once the job is ending. */
    public void dropObsoleteTimers(JobPhase phase) {
        policyTimers.retainIf(
                policyEvent -> (JobPhases.isActive(phase) || (JobPhases.isSuspended(phase) && policyEvent.isResult()))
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
