package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches a job's events with its policies: what is to be done now, and what later. */
final class Policies {
    /** Of actions that are due at one moment, the first here wins. */
    private static final List<Action> PRECEDENCE =
            List.of(Action.COMPLETE_JOB, Action.TERMINATE_JOB, Action.ABORT_JOB, Action.RESTART_JOB);

    private final JobView view;
    private final Census census;
    private final Instant now;
    private final Incidents incidents;
    private final Timers timers;
    private final List<Reaction> due = new ArrayList<>();
    private @Nullable Instant nextPendingTimeout;

    Policies(JobView view, Census census, Instant now) {
        this.view = view;
        this.census = census;
        this.now = now;
        this.incidents = new Incidents(view, census, now);
        this.timers = new Timers(view.status().controlledResources());
    }

    /** The first action on the whole job, since it would have swept away the causes of the rest; or else all partial restarts. */
    List<Reaction> react() {
        timers.keep(incidents::stillHolds);
        due.addAll(timers.due(now));
        for (Incident incident : incidents.find()) {
            ruleFor(incident).ifPresent(rule -> apply(rule, incident));
        }
        due.sort(Comparator.comparing((Reaction reaction) -> reaction.incident().at())
                .thenComparingInt(reaction -> PRECEDENCE.indexOf(reaction.action()))
                .thenComparingInt(reaction -> reaction.incident().index()));
        return due.stream()
                .filter(reaction -> !reaction.isPartial())
                .findFirst()
                .map(List::of)
                .orElse(due);
    }

    private Optional<Rule> ruleFor(Incident incident) {
        List<Rule> rules = census.task(incident.task())
                .map(task -> task.task().rules())
                .orElse(view.blueprint().rules());
        return rules.stream()
                .filter(rule -> rule.matches(incident.event(), incident.exitCodes()))
                .findFirst();
    }

    private void apply(Rule rule, Incident incident) {
        Action action = rule.action();
        Duration timeout = rule.timeout();
        if (action == null || !hasEffect(action, incident)) {
            return;
        }
        if (timeout != null && incident.event() == JobEvent.POD_PENDING) {
            // The pod itself says since when, so this needs no stored timer.
            Instant end = incident.at().plus(timeout);
            if (!end.isAfter(now)) {
                due.add(new Reaction(
                        action, new Incident(incident.event(), incident.task(), incident.index(), List.of(), end)));
            } else if (nextPendingTimeout == null || end.isBefore(nextPendingTimeout)) {
                nextPendingTimeout = end;
            }
        } else if (timeout == null || !timeout.isPositive()) {
            due.add(new Reaction(action, incident));
        } else if (!timers.covers(incident)) {
            timers.start(incident, action, now, timeout);
        }
    }

    private boolean hasEffect(Action action, Incident incident) {
        Optional<TaskCensus> task = census.task(incident.task());
        return switch (action) {
            case RESTART_TASK, RESTART_POD -> task.isPresent();
            case RESTART_PARTITION ->
                task.filter(known -> known.task().spec().partitionPolicy() != null)
                        .isPresent();
            default -> PRECEDENCE.contains(action);
        };
    }

    /** For a job that is being suspended: the results that it has not reacted to wait as timers until it is resumed. */
    void defer() {
        for (Incident incident : incidents.find()) {
            ruleFor(incident)
                    .filter(_ -> incident.isResult() && !timers.covers(incident))
                    .ifPresent(rule -> {
                        Action action = rule.action();
                        if (action != null && hasEffect(action, incident)) {
                            timers.start(incident, action, now, requireNonNullElse(rule.timeout(), Duration.ZERO));
                        }
                    });
        }
        timers.drop(Action.ABORT_JOB);
    }

    /** Drops the timers whose cause a restart has just removed, or all of them once the job is ending. */
    void settle(JobPhase phase) {
        timers.keep(incident -> (Lifecycle.active(phase) || (Lifecycle.suspended(phase) && incident.isResult()))
                && incidents.stillHolds(incident));
    }

    Timers timers() {
        return timers;
    }

    Optional<Instant> wakeAt() {
        return Stream.concat(timers.next().map(Timers.Timer::due).stream(), Stream.ofNullable(nextPendingTimeout))
                .min(Comparator.naturalOrder());
    }
}
