package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangCache;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.queueing.PendingBucket;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The gangs that are due a reservation and go without one, because reservations have used up their pool's {@link
 * ReservationIdleBudgets budget}.
 */
final class PostponedReservations {
    private final GangCache gangs;
    private final ReservationIdleBudgets budgets;
    private final Predicate<Gang> isBehindOthers;
    private final Set<Gang> postponed = new LinkedHashSet<>();
    private @Nullable Instant firstEnd;
    private boolean markedDirty;

    PostponedReservations(GangCache gangs, ReservationIdleBudgets budgets, Predicate<Gang> isBehindOthers) {
        this.isBehindOthers = isBehindOthers;
        this.gangs = gangs;
        this.budgets = budgets;
    }

    /**
     * Whether the gang must go without a reservation for now. If the answer has changed, the gang is marked dirty, so
     * that its PodGroup says so.
     */
    boolean postpones(Gang gang, PendingBucket bucket, Instant now) {
        Instant end = budgets.affordableAt(bucket.pools(), now);
        if (end.isAfter(now) && isBehindOthers.test(gang)) {
            end = budgets.pacedAt(bucket.pools(), bucket.requested(), now);
        }
        boolean later = end.isAfter(now);
        if (later ? postponed.add(gang) : postponed.remove(gang)) {
            gangs.markDirty(gang);
            markedDirty = true;
        }
        if (later && (firstEnd == null || end.isBefore(firstEnd))) {
            firstEnd = end;
        }
        return later;
    }

    boolean contains(Gang gang) {
        return postponed.contains(gang);
    }

    void forget(Gang gang) {
        postponed.remove(gang);
    }

    /** Whether some pool's budget has recovered. If so, all postponed gangs must ask again. */
    boolean expire(CurrentCycle cycle) {
        if (firstEnd == null || firstEnd.isAfter(cycle.now())) {
            return false;
        }
        firstEnd = null;
        postponed.forEach(gangs::markDirty);
        markedDirty |= !postponed.isEmpty();
        postponed.clear();
        return true;
    }

    void wakeAtFirstEnd(CurrentCycle cycle) {
        if (firstEnd != null && !postponed.isEmpty()) {
            cycle.wakeBy(firstEnd);
        }
    }

    /** Whether any gang has been marked dirty here since the last call. */
    boolean takeMarkedDirty() {
        boolean taken = markedDirty;
        markedDirty = false;
        return taken;
    }
}
