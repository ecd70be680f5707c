package io.merapi.scheduler.cache;

import io.merapi.api.nodereservation.NodeReservationTerms;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out the {@link NodeReservationAccess} of gangs, under one list of reservations. */
final class NodeReservationAccessFinder {
    /** How long victims are taken to need to leave. */
    private static final Duration EVICTION_TIME = Duration.ofMinutes(2);

    private static final int MAX_REMEMBERED = 1024;

    /**
     * All that an access depends on.
     *
     * @param closed positions in the list of reservations
     * @param own the bookings for the gang's queue
     * @param from matters only if there are such bookings
     */
    private record Key(
            BitSet closed, BitSet closedSoon, List<NodeReservationTerms> own, Instant from, boolean endIsKnown) {}

    private final List<NodeReservationTerms> reservations;
    /** An access grows with the number of reservations, so gangs share equal ones. */
    private final Map<Key, NodeReservationAccess> remembered = new HashMap<>();

    NodeReservationAccessFinder(List<NodeReservationTerms> reservations) {
        this.reservations = reservations;
    }

    /** See {@link NodeReservationCache#accessBetween}. {@code own} is the bookings for the gang's queue. */
    NodeReservationAccess between(Gang gang, List<NodeReservationTerms> own, Instant from, Instant start) {
        BitSet closed = closed(gang, own, from, start);
        BitSet closedSoon = closed(gang, own, from, start.plus(EVICTION_TIME));
        closedSoon.or(closed);
        if (closedSoon.isEmpty()) {
            return NodeReservationAccess.OPEN;
        }
        if (remembered.size() >= MAX_REMEMBERED) {
            remembered.clear();
        }
        return remembered.computeIfAbsent(
                new Key(closed, closedSoon, own, own.isEmpty() ? Instant.EPOCH : from, knownEnd(gang, start) != null),
                key -> new NodeReservationAccess(
                        withLifting(closed, key), withLifting(closedSoon, key), !closed.isEmpty() && key.endIsKnown()));
    }

    private BitSet closed(Gang gang, List<NodeReservationTerms> own, Instant from, Instant start) {
        Instant knownEnd = knownEnd(gang, start);
        Set<String> inUse = inUseByIncomplete(gang);
        var closed = new BitSet();
        for (int position = 0; position < reservations.size(); position++) {
            NodeReservationTerms reservation = reservations.get(position);
            closed.set(
                    position,
                    reservation.overlapsJob(from, start, knownEnd)
                            && !own.contains(reservation)
                            && !(inUse.contains(reservation.name()) && start.isBefore(reservation.start())));
        }
        return closed;
    }

    /**
     * For a running gang that lacks part of its minimum, the reservations on whose nodes it has pods. It runs into
     * those anyway, and to refuse it the missing pods there would only leave its other pods idle.
     */
    private static Set<String> inUseByIncomplete(Gang gang) {
        if (!gang.lifecycle().wasFullyBound() || !gang.isPartial()) {
            return Set.of();
        }
        return gang.pods().stream(PodStage.CONFIRMED)
                .flatMap(pod -> Stream.ofNullable(pod.assignment()))
                .flatMap(assignment -> Stream.ofNullable(assignment.node().pool()))
                .distinct()
                .flatMap(pool -> pool.nodeReservations().stream())
                .collect(Collectors.toSet());
    }

    private Map<String, Set<String>> withLifting(BitSet closed, Key key) {
        return closed.stream()
                .mapToObj(reservations::get)
                .collect(Collectors.toMap(
                        NodeReservationTerms::name,
                        reservation -> key.own().stream()
                                .filter(booking -> reservation.isLiftedBy(booking, key.from(), key.endIsKnown()))
                                .map(NodeReservationTerms::name)
                                .collect(Collectors.toUnmodifiableSet())));
    }

    /** See {@link NodeReservationCache#nextAccessChange}. */
    Optional<Instant> nextChange(Gang gang, Instant now) {
        Instant knownEnd = knownEnd(gang, now);
        boolean endIsFixed = knownEnd != null && !knownEnd.plusMillis(1).equals(knownEnd(gang, now.plusMillis(1)));
        Stream<Instant> changes = endIsFixed
                ? Stream.of(knownEnd)
                : reservations.stream()
                        .map(reservation -> reservation
                                .start()
                                .minus(Duration.between(now, reservation.endOfJob(now, knownEnd)))
                                .plusMillis(1));
        Instant soon = now.plus(EVICTION_TIME);
        return Stream.concat(changes, reservations.stream().map(NodeReservationTerms::start))
                .map(time -> time.isAfter(soon) ? time.minus(EVICTION_TIME) : time)
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }

    /** Null if the gang has neither an estimate nor a limit, or has run past them. */
    private static @Nullable Instant knownEnd(Gang gang, Instant start) {
        return gang.runTime().nextAnnouncedEnd(start);
    }
}
