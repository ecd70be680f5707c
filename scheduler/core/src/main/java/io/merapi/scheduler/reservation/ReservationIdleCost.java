package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tracks how much capacity one reservation keeps idle while it waits for pods to end, and judges whether that is still
 * worth it.
 */
public final class ReservationIdleCost {
    /**
     * If running estimates put the gang's start within this time, the reservation is kept even though no pod ends
     * meanwhile.
     */
    public static final Duration NEAR = Duration.ofHours(4);

    /**
     * If the start is further off than this while shorter jobs come and go, the gang is better off reserving their
     * capacity instead.
     */
    private static final Duration FAR = Duration.ofDays(1);

    /**
     * A gang whose reservation has been suspended this often keeps being overtaken by long jobs. Only idling can start
     * it, so it may exceed the budget.
     */
    private static final int SUSPENSIONS_BEFORE_STARVING = 2;

    private final Instant startedAt;
    private final boolean starving;
    private final Duration progressTimeout;
    private Instant progressAt;
    private Duration longestRun;
    private boolean overtaken;
    private boolean owed;
    private @Nullable Instant firstEstimatedStart;
    private Instant measuredAt;
    private Map<Pool, Double> idle = Map.of();
    private Duration spent = Duration.ZERO;

    /** {@code longestShortRun} is how long the short jobs took that ran while the reservation was suspended. */
    public ReservationIdleCost(HoldAnnotation annotation, Duration holdFor, Duration longestShortRun, Instant now) {
        this.startedAt = now;
        this.progressAt = now;
        this.measuredAt = now;
        this.starving =
                annotation.longRunningBefore() != null && annotation.suspensions() >= SUSPENSIONS_BEFORE_STARVING;
        this.longestRun = annotation.longRunningBefore() == null ? Duration.ZERO : longestShortRun;
        this.progressTimeout = longest(
                longest(holdFor, longestRun.isZero() ? Duration.ZERO : longestRun.plusMinutes(1)),
                starving ? Duration.between(annotation.since(), now) : Duration.ZERO);
    }

    /**
     * Records that a pod which was bound at {@code since} has left, and so freed capacity for this gang or for others.
     */
    public void departed(Instant since, Instant now) {
        progressAt = now;
        longestRun = longest(longestRun, Duration.between(since, now));
        overtaken |= since.isAfter(startedAt);
    }

    /** Charges the pools' budgets for the time since the last call. */
    public void charge(ReservationIdleBudgets budgets, Instant now) {
        Duration elapsed = Duration.between(measuredAt, now);
        if (elapsed.isPositive()) {
            spent = spent.plus(times(elapsed, idleFraction()));
            idle.forEach((pool, fraction) -> budgets.spend(pool, fraction, times(elapsed, fraction), spent, now));
            measuredAt = now;
        }
        progressAt = idle.isEmpty() ? now : progressAt;
    }

    /** Sets whether the gang's user or queue is behind those whose gangs would get the capacity if the reservation ended. */
    public void setOwed(boolean value) {
        owed = value;
    }

    /** An owed gang will reserve again soon, so it waits on for as long as that would cost. That at most doubles the cost. */
    private Duration patience() {
        return owed ? longest(progressTimeout, spent) : progressTimeout;
    }

    /** Sets the fraction of each pool that the reservation keeps from waiting gangs from now on. */
    public void setIdleFractions(Map<Pool, Double> fractions) {
        idle = fractions;
    }

    /** Whether the gang's start is too far off to idle for, or the pool's budget is spent. */
    public boolean costsTooMuch(
            Reservation reservation, PodEndTimes endTimes, ReservationIdleBudgets budgets, Instant now) {
        if (idle.isEmpty() && !overtaken) {
            return false;
        }
        PodEndTimes.Start start = endTimes.start(reservation, longestRun);
        if (overtaken && start.in().compareTo(longest(FAR, progressTimeout)) > 0) {
            return true;
        }
        if (start.estimated() && hasSlipped(now.plus(start.in()))) {
            return true;
        }
        if (start.estimated() && start.in().compareTo(NEAR) <= 0) {
            progressAt = now;
        }
        Duration left = left(budgets, now);
        // Once it has used half of the budget by itself, starting again would cost more than going on.
        boolean mayOverdraw = starving || owed || spent.compareTo(ReservationIdleBudgets.DAILY.dividedBy(2)) > 0;
        Duration affordable =
                start.estimated() ? longest(patience(), left.plus(spent).dividedBy(2)) : patience();
        // Gangs that may ignore the reservation can keep taking its capacity, as by reclaim. No amount of idling starts
        // the gang then.
        return (!left.isPositive() && (!mayOverdraw || endTimes.isBehindPodNewerThan(startedAt, reservation)))
                || times(start.in(), idleFraction()).compareTo(affordable) > 0;
    }

    /**
     * Whether the estimated start has moved far back. A running job may keep raising its estimate, so that the start is
     * always near and never comes.
     */
    private boolean hasSlipped(Instant estimatedStart) {
        if (firstEstimatedStart == null) {
            firstEstimatedStart = estimatedStart;
        }
        return estimatedStart.isAfter(firstEstimatedStart.plus(progressTimeout));
    }

    /** When the reservation ends, if it keeps gangs waiting and no pod leaves. */
    public Instant end() {
        return progressAt.plus(patience());
    }

    /**
     * When it must be judged again even if nothing happens. The pods in its way grow older, and the budget runs down.
     */
    public Instant nextCheck(ReservationIdleBudgets budgets, Instant now) {
        if (idle.isEmpty()) {
            return end();
        }
        Duration left = left(budgets, now);
        Duration soon = Duration.ofMinutes(5);
        return now.plus(left.isPositive() && left.compareTo(soon) < 0 ? left.plusSeconds(1) : soon);
    }

    private Duration left(ReservationIdleBudgets budgets, Instant now) {
        return idle.keySet().stream()
                .map(pool -> budgets.left(pool, now))
                .min(Comparator.naturalOrder())
                .orElse(ReservationIdleBudgets.DAILY);
    }

    private double idleFraction() {
        return idle.values().stream().mapToDouble(fraction -> fraction).max().orElse(0);
    }

    private static Duration times(Duration time, double factor) {
        return Duration.ofMillis((long) ((time.toSeconds() * 1000.0 + time.toMillisPart()) * factor));
    }

    private static Duration longest(Duration one, Duration other) {
        return one.compareTo(other) >= 0 ? one : other;
    }
}
