package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.hold.CapacityHold;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.pastuse.waiting.FollowingReservations;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.TopologyDomainFinder;
import io.merapi.scheduler.queueing.PendingBucket;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gangs that have reservations, ordered by the age of those, and the rules for who may ignore whose. */
final class ReservationHolders {
    /** The request that a reservation was made for, and the pools that it could use. */
    record Purpose(GangRequest request, List<Pool> pools) {}

    /** The order follows from the annotations alone, so it is the same after a renewal and after a restart. */
    private static final Comparator<Gang> OLDEST_FIRST = Comparator.<Gang, Instant>comparing(gang -> {
                HoldAnnotation annotation = ReservationState.of(gang).reservation;
                return annotation == null ? Instant.MAX : annotation.since();
            })
            .thenComparing(
                    gang -> gang.facts() == null ? Instant.MAX : gang.facts().created())
            .thenComparing(Gang::key);

    private final Placer placer;
    private final HoldRegistry holdRegistry;
    private final FollowingReservations following;
    private final Map<Gang, Purpose> byGang = new LinkedHashMap<>();

    ReservationHolders(Placer placer, HoldRegistry holdRegistry, FollowingReservations following) {
        this.following = following;
        this.placer = placer;
        this.holdRegistry = holdRegistry;
    }

    static List<Gang> oldestFirst(Collection<Gang> gangs) {
        return gangs.isEmpty() ? List.of() : gangs.stream().sorted(OLDEST_FIRST).toList();
    }

    /** Oldest first. */
    List<Gang> all() {
        return byGang.isEmpty()
                ? List.of()
                : byGang.keySet().stream()
                        .filter(gang -> gang.hold().reservation() != null)
                        .sorted(OLDEST_FIRST)
                        .toList();
    }

    int size() {
        return byGang.size();
    }

    @Nullable
    Purpose get(Gang gang) {
        return byGang.get(gang);
    }

    void add(Gang gang, Purpose spec, Instant end) {
        Reservation reservation = requireNonNull(gang.hold().reservation());
        byGang.put(gang, spec);
        holdRegistry.keep(new CapacityHold(
                CapacityHold.Cause.RESERVATION, gang, reservation.queue(), reservation.amount(), List.of(), end));
    }

    void remove(Gang gang) {
        if (byGang.remove(gang) != null) {
            holdRegistry.release(gang, CapacityHold.Cause.RESERVATION);
        }
    }

    List<Gang> olderThan(Gang gang) {
        return all().stream()
                .filter(holder -> OLDEST_FIRST.compare(holder, gang) < 0)
                .toList();
    }

    /** The holders that could use some of the bucket's pools. */
    Stream<Gang> competing(PendingBucket bucket) {
        return byGang.entrySet().stream()
                .filter(holder -> !Collections.disjoint(holder.getValue().pools(), bucket.pools()))
                .map(Map.Entry::getKey);
    }

    boolean anyIn(QueueInfo queue) {
        return byGang.keySet().stream().anyMatch(holder -> queue.equals(holder.queue()));
    }

    Stream<Gang> competingInQueue(PendingBucket bucket) {
        return competing(bucket).filter(holder -> bucket.signature().queue().equals(holder.queue()));
    }

    /** Whether the two have reserved capacity on the same node. */
    boolean overlap(Gang one, Gang other) {
        return !Collections.disjoint(nodesOf(one), nodesOf(other));
    }

    private static Set<NodeInfo> nodesOf(Gang holder) {
        return TopologyDomainFinder.nodesOf(
                requireNonNull(holder.hold().reservation()).assignments());
    }

    /**
     * The holders whose reservations the bucket's first gang may ignore. A holder ignores its own and younger ones, a
     * partial gang ignores all, and a gang within its queue's guarantee ignores those of other queues.
     */
    List<Gang> ignorableBy(PendingBucket bucket) {
        List<Gang> all = all();
        Gang gang = bucket.first();
        if (all.isEmpty() || gang.isPartial()) {
            return all;
        }
        boolean guaranteed = isGuaranteed(bucket);
        return all.stream()
                .filter(holder -> (ReservationState.of(gang).isReserving() && OLDEST_FIRST.compare(holder, gang) >= 0)
                        || following.isIgnorableBy(bucket.signature().queue(), holder)
                        || (guaranteed && !bucket.signature().queue().equals(holder.queue())))
                .toList();
    }

    private boolean isGuaranteed(PendingBucket bucket) {
        QueueInfo queue = bucket.signature().queue();
        return !queue.guarantee().isZero()
                && queue.isGuaranteed(
                        placer.attempt(queue, bucket.signature().request()).minResources());
    }
}
