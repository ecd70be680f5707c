package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserOrder;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates when the first 100 waiting gangs will start. A cluster with no running estimate and no NodeReservation
 * pays nothing.
 */
public final class StartTimeEstimator {
    private static final int MAX_ESTIMATES = 100;
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(5);

    private final ClusterCache cache;
    private final UserOrder userOrder;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final ReservationAction reservationAction;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();
    private final Set<Gang> estimated = new LinkedHashSet<>();
    private final Set<Gang> withStartTime = new HashSet<>();
    private Instant nextAt = Instant.MIN;
    private @Nullable Instant firstExpected;
    private final ClusterEventCounters.Subscription events;

    public StartTimeEstimator(
            ClusterCache cache,
            UserOrder userOrder,
            Placer placer,
            SchedulingQueue schedulingQueue,
            ReservationAction reservationAction) {
        this.cache = cache;
        this.events = cache.events().subscribe(ReservationAction.EVENTS);
        this.userOrder = userOrder;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.reservationAction = reservationAction;
    }

    public void reconcile(Gang gang) {
        if (ReservationState.of(gang).expectedStart != null) {
            withStartTime.add(gang);
        }
        if (gang.runTime().hasEstimate() && !gang.used().isZero()) {
            estimated.add(gang);
        } else if (!estimated.isEmpty()) {
            estimated.remove(gang);
        }
    }

    /** Estimates again if something has changed. Returns true if any gang has a new time. */
    public boolean update(CurrentCycle cycle) {
        Optional.ofNullable(firstExpected).ifPresent(cycle::wakeBy);

        boolean current = !events.hasNew() && (firstExpected == null || firstExpected.isAfter(cycle.now()));
        if (current
                || (withStartTime.isEmpty()
                        && ((estimated.isEmpty()
                                        && cache.nodeReservations().inForce().isEmpty())
                                || schedulingQueue.all().isEmpty()))
                || !limiter.isAvailable(cycle)) {
            return false;
        }
        if (nextAt.isAfter(cycle.now())) {
            cycle.wakeBy(nextAt);
            return false;
        }
        events.markHandled();
        nextAt = cycle.now().plus(MIN_INTERVAL);
        Map<Gang, Instant> starts = starts(cycle);
        List<Gang> changed = Stream.concat(withStartTime.stream(), starts.keySet().stream())
                .distinct()
                .filter(gang -> !Objects.equals(ReservationState.of(gang).expectedStart, starts.get(gang)))
                .sorted(Comparator.comparing(Gang::key))
                .toList();
        for (Gang gang : changed) {
            ReservationState.of(gang).expectedStart = starts.get(gang);
            cache.gangs().markDirty(gang);
        }
        withStartTime.clear();
        withStartTime.addAll(starts.keySet());
        firstExpected = starts.values().stream().min(Comparator.naturalOrder()).orElse(null);
        return !changed.isEmpty();
    }

    /** The times are rounded up to the minute, so that a small shift causes no write. */
    private Map<Gang, Instant> starts(CurrentCycle cycle) {
        List<Gang> holders = reservationAction.holders();
        List<Gang> inOrder = userOrder
                .expectedOrder(schedulingQueue.all().stream()
                        .filter(bucket -> (bucket.waitsForCapacity() || bucket.waitsFor(WaitReason.Code.NODE_RESERVED))
                                && !bucket.signature().request().podSets().isEmpty())
                        .flatMap(bucket -> bucket.gangs().stream().limit(MAX_ESTIMATES))
                        .filter(orderKey -> !orderKey.ready()))
                .stream()
                .map(JobOrderKey::gang)
                .toList();
        // A holder that the gangs of other users may overtake starts at its place in the order.
        Stream<Gang> first =
                holders.stream().filter(holder -> !reservationAction.access().mayBeOvertaken(holder));
        List<StartTimeSimulation.Waiter> waiters = Stream.concat(first, inOrder.stream())
                .distinct()
                .limit(MAX_ESTIMATES)
                .map(gang -> new StartTimeSimulation.Waiter(
                        gang,
                        requireNonNull(schedulingQueue.bucketOf(gang))
                                .signature()
                                .request(),
                        holders.contains(gang)))
                .toList();
        var times = new StartTimeSimulation(cache, placer, estimated);
        try (var _ = ReservationAction.simulateRemove(holders)) {
            Map<Gang, Instant> starts = times.of(waiters);
            limiter.spend(times.scanCost() + schedulingQueue.all().size(), cycle);
            starts.replaceAll((_, start) ->
                    start.truncatedTo(ChronoUnit.SECONDS).plusSeconds(59).truncatedTo(ChronoUnit.MINUTES));
            return starts;
        }
    }
}
