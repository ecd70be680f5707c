package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How much reservations have idled each pool in the last day while work waited. It is measured in time of the whole
 * pool: half of its GPUs for ten minutes count as five minutes.
 */
public final class ReservationIdleBudgets {
    /** A tenth of the day. */
    public static final Duration DAILY = Duration.ofMinutes(144);

    private static final Duration DAY = Duration.ofDays(1);
    /** Idle time is forgotten in steps of this length, and never early. */
    private static final Duration STEP = Duration.ofMinutes(5);
    /** A reservation is made only while this much of the budget is left, so that it is unlikely to be cut short. */
    private static final Duration TO_BEGIN = DAILY.dividedBy(4);

    /** Working this many times as long as a reservation idled also keeps idle time to a tenth, though not of each day. */
    private static final int PACE = 9;

    /** A gang of at most this part of its pools idles little, and need not wait for what larger ones have idled. */
    private static final double SMALL = 0.25;

    private record Spent(Duration time, Instant forgottenAt) {}

    private static final class Budget {
        final Deque<Spent> steps = new ArrayDeque<>();
        Duration total = Duration.ZERO;
        Spent costliest = new Spent(Duration.ZERO, Instant.MIN);
        Instant pacedAt = Instant.MIN;
        Instant smallPacedAt = Instant.MIN;
    }

    /** Indexed by the pool's key, because a pool of one node is created again whenever that node changes. */
    private final Map<Pool.Key, Budget> byPool = new HashMap<>();

    /** Charges idle time to the pool. {@code inAll} is what the same reservation has idled so far, including this. {@code fraction} is the part of the pool that was idle. */
    public void spend(Pool pool, double fraction, Duration time, Duration inAll, Instant now) {
        Budget budget = byPool.computeIfAbsent(pool.key(), _ -> new Budget());
        Spent last = budget.steps.peekLast();
        boolean sameStep = last != null && !last.forgottenAt().isBefore(now.plus(DAY));
        Spent step = sameStep
                ? budget.steps.removeLast()
                : new Spent(Duration.ZERO, now.plus(DAY).plus(STEP));
        budget.steps.add(new Spent(step.time().plus(time), step.forgottenAt()));
        budget.total = budget.total.plus(time);
        Instant paced = now.plus(inAll.multipliedBy(PACE));
        budget.pacedAt = Collections.max(List.of(budget.pacedAt, paced));
        if (fraction <= SMALL) {
            budget.smallPacedAt = Collections.max(List.of(budget.smallPacedAt, paced));
        }
        if (inAll.compareTo(budget.costliest.time()) >= 0
                || !budget.costliest.forgottenAt().isAfter(now)) {
            budget.costliest = new Spent(inAll, step.forgottenAt());
        }
    }

    /** Negative if the pool is overdrawn. */
    public Duration left(Pool pool, Instant now) {
        Budget budget = current(pool, now);
        return budget == null ? DAILY : DAILY.minus(budget.total);
    }

    /**
     * When all of the pools can afford another reservation that costs as much as their costliest of the last day. It
     * may be now.
     */
    public Instant affordableAt(Collection<Pool> pools, Instant now) {
        Instant latest = now;
        for (Pool pool : pools) {
            Budget budget = current(pool, now);
            if (budget == null) {
                continue;
            }
            Duration total = budget.total;
            Instant time = now;
            for (Spent step : budget.steps) {
                Duration needed = budget.costliest.forgottenAt().isAfter(time)
                        ? Collections.max(List.of(TO_BEGIN, budget.costliest.time()))
                        : TO_BEGIN;
                if (total.plus(needed).compareTo(DAILY) <= 0) {
                    break;
                }
                total = total.minus(step.time());
                time = step.forgottenAt();
            }
            latest = time.isAfter(latest) ? time : latest;
        }
        return latest;
    }

    /**
     * Like {@link #affordableAt}, for the gang of a user or queue that is behind others. Once a day's budget is spent, waiting for the
     * next day would leave it too far behind. So it is enough that the pools have worked for nine times as long as any
     * one reservation idled them.
     */
    public Instant pacedAt(Collection<Pool> pools, ResourceVector requested, Instant now) {
        boolean small = requested.dominantShare(Pool.sum(pools, Pool::allocatable), _ -> true) <= SMALL;
        Instant paced = pools.stream()
                .flatMap(pool -> Stream.ofNullable(current(pool, now)))
                .map(budget -> small ? budget.smallPacedAt : budget.pacedAt)
                .max(Comparator.naturalOrder())
                .orElse(now);
        return Collections.min(List.of(paced, affordableAt(pools, now)));
    }

    private @Nullable Budget current(Pool pool, Instant now) {
        return byPool.computeIfPresent(pool.key(), (_, budget) -> {
            while (!budget.steps.isEmpty()
                    && !budget.steps.getFirst().forgottenAt().isAfter(now)) {
                budget.total = budget.total.minus(budget.steps.removeFirst().time());
            }
            return budget.steps.isEmpty() ? null : budget;
        });
    }
}
