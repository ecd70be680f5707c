package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodDeparture;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.placement.GangRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The gangs whose reservations are suspended because long-running pods are in the way, and when each is worth trying
 * again.
 */
public final class SuspendedReservations {
    /**
     * The first try may find other nodes. It is delayed by this much, so that waiting gangs can first use the released
     * capacity.
     */
    private static final Duration FIRST_TRY = Duration.ofSeconds(15);

    /**
     * A retry for changes that cause no event here, such as a service's pod that has gone. It waits for a cycle, and
     * does not ask for one.
     */
    private static final Duration RETRY = Duration.ofMinutes(10);

    private static final Duration RUN_MAX_AGE = Duration.ofDays(1);

    private static final class Suspension {
        final Instant since;

        @Nullable
        GangRequest need;

        boolean due;
        Instant retryAt;
        boolean tried;
        /** Whether older reservations existed at the last try, and may be why it failed. */
        boolean behindOthers;

        Suspension(Instant since, Instant retryAt) {
            this.since = since;
            this.retryAt = retryAt;
        }
    }

    private final Map<Gang, Suspension> byGang = new LinkedHashMap<>();
    private long layout;
    private Duration longestShortRun = Duration.ZERO;
    private Instant longestShortRunSeenAt = Instant.EPOCH;

    void add(Gang gang, Instant now) {
        byGang.put(gang, new Suspension(now, now.plus(FIRST_TRY)));
    }

    /** A suspension that is not known here dates from before a restart, and is tried at once. */
    void reconcile(Gang gang, GangRequest request, Instant now) {
        Suspension suspension = byGang.computeIfAbsent(gang, _ -> new Suspension(Instant.MIN, now));
        suspension.due |= suspension.need != null && !request.equals(suspension.need);
        suspension.need = request;
    }

    void remove(Gang gang) {
        byGang.remove(gang);
    }

    public void departed(List<PodDeparture> departures, Instant now) {
        if (byGang.isEmpty()) {
            return;
        }
        Instant oldest = departures.stream()
                .map(PodDeparture::since)
                .min(Comparator.naturalOrder())
                .orElse(now);
        Instant shortFrom = Instant.MAX;
        for (var each : byGang.entrySet()) {
            HoldAnnotation annotation = ReservationState.of(each.getKey()).reservation;
            Instant before = annotation == null ? null : annotation.longRunningBefore();
            if (before != null) {
                each.getValue().due |= oldest.isBefore(before);
                shortFrom = before.isBefore(shortFrom) ? before : shortFrom;
            }
        }
        for (PodDeparture podDeparture : departures) {
            Duration run = Duration.between(podDeparture.since(), now);
            if (!podDeparture.since().isBefore(shortFrom)
                    && run.compareTo(ReservationIdleCost.NEAR) <= 0
                    && run.compareTo(longestShortRun(now)) >= 0) {
                longestShortRun = run;
                longestShortRunSeenAt = now;
            }
        }
    }

    /** The longest run of a short job that ended in the last day, while some reservation was suspended. */
    public Duration longestShortRun(Instant now) {
        return longestShortRunSeenAt.plus(RUN_MAX_AGE).isAfter(now) ? longestShortRun : Duration.ZERO;
    }

    void reservationEnded() {
        byGang.values().forEach(suspension -> suspension.due |= suspension.behindOthers);
    }

    /** The gangs that are worth a try. They stay so until {@link #tried} is called. */
    List<Gang> due(long layoutNow, CurrentCycle cycle) {
        boolean otherLayout = layout != layoutNow;
        layout = layoutNow;
        List<Gang> due = new ArrayList<>(0);
        byGang.forEach((gang, suspension) -> {
            suspension.due |= otherLayout || !suspension.retryAt.isAfter(cycle.now());
            if (!suspension.tried) {
                cycle.wakeBy(suspension.retryAt);
            }
            if (suspension.due && suspension.since.isBefore(cycle.now())) {
                due.add(gang);
            }
        });
        return due;
    }

    void tried(Gang gang, boolean behindOthers, Instant now) {
        Suspension suspension = byGang.computeIfAbsent(gang, _ -> new Suspension(Instant.MIN, now));
        suspension.due = false;
        suspension.tried = true;
        suspension.retryAt = now.plus(RETRY);
        suspension.behindOthers = behindOthers;
    }
}
