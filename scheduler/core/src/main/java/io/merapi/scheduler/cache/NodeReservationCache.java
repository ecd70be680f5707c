package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.scheduler.facts.NodeReservationFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The NodeReservations, and whom each keeps off its nodes. Nodes with the same reservations are in one {@link Pool}, so
 * a reservation is applied to whole pools, and no node is checked alone.
 */
public final class NodeReservationCache {
    /** How long victims are taken to need to leave. */
    private static final Duration EVICTION_TIME = Duration.ofMinutes(2);

    private final NodeCache nodes;
    private final Map<String, NodeReservationFacts> byName = new TreeMap<>();
    private final Map<String, StatusWriteCache<NodeReservationStatus>> statusWrites = new HashMap<>();
    /** The valid ones that have not ended. */
    private final Map<String, NodeReservationTerms> inForce = new TreeMap<>();

    private Instant now = Instant.EPOCH;
    private @Nullable Instant nextPhaseAt;
    private boolean edited;
    private long version;

    NodeReservationCache(NodeCache nodes) {
        this.nodes = nodes;
    }

    /** Also the invalid ones, and those that have ended. */
    public Collection<NodeReservationFacts> all() {
        return byName.values();
    }

    /** The valid ones that have not ended. */
    public Collection<NodeReservationTerms> inForce() {
        return inForce.values();
    }

    /** Takes a name from {@link Pool#nodeReservations}. */
    public NodeReservationTerms named(String name) {
        return requireNonNull(inForce.get(name));
    }

    public StatusWriteCache<NodeReservationStatus> statusWrites(NodeReservationFacts reservation) {
        return requireNonNull(statusWrites.get(reservation.ref().name()));
    }

    /** Rises whenever one is added, edited or deleted, or enters another phase. */
    public long version() {
        return version;
    }

    public @Nullable Instant nextPhaseAt() {
        return nextPhaseAt;
    }

    /** The access of a gang that would start at that time. */
    public NodeReservationAccess accessAt(Gang gang, Instant time) {
        return accessBetween(gang, time, time);
    }

    /** The access of a gang that would hold nodes from one time, and start on them at a later one. */
    public NodeReservationAccess accessBetween(Gang gang, Instant from, Instant start) {
        QueueInfo queue = gang.queue();
        if (inForce.isEmpty() || queue == null) {
            return NodeReservationAccess.OPEN;
        }
        Map<String, Set<String>> closedSoon = closed(gang, queue, from, start.plus(EVICTION_TIME));
        Map<String, Set<String>> closed = closed(gang, queue, from, start);
        closedSoon.putAll(closed);
        return closedSoon.isEmpty()
                ? NodeReservationAccess.OPEN
                : new NodeReservationAccess(closed, closedSoon, !closed.isEmpty() && knownEnd(gang, start) != null);
    }

    private Map<String, Set<String>> closed(Gang gang, QueueInfo queue, Instant from, Instant start) {
        Instant knownEnd = knownEnd(gang, start);
        Map<String, Set<String>> closed = new HashMap<>();
        List<NodeReservationTerms> own =
                inForce().stream().filter(booking -> admits(booking, queue)).toList();
        for (NodeReservationTerms reservation : inForce()) {
            boolean runsIntoIt = !start.isBefore(reservation.start())
                    || endFor(reservation, gang, start).isAfter(reservation.start());
            if (runsIntoIt && from.isBefore(reservation.end()) && !own.contains(reservation)) {
                // Two bookings share the nodes while they overlap. And a booking that follows another must not keep
                // the first one's queues from running jobs without an estimate.
                Instant meets = from.isAfter(reservation.start()) ? from : reservation.start();
                closed.put(
                        reservation.name(),
                        own.stream()
                                .filter(booking -> !reservation.isMaintenance()
                                        && (booking.isActiveAt(meets)
                                                || (knownEnd == null && booking.isActiveAt(from))))
                                .map(NodeReservationTerms::name)
                                .collect(Collectors.toSet()));
            }
        }
        return closed;
    }

    /** When the gang's access may next change while it waits, other than with the phase of a reservation. */
    public Optional<Instant> nextAccessChange(Gang gang) {
        Instant knownEnd = knownEnd(gang, now);
        boolean endIsFixed = knownEnd != null && !knownEnd.plusMillis(1).equals(knownEnd(gang, now.plusMillis(1)));
        Stream<Instant> changes = endIsFixed
                ? Stream.of(knownEnd)
                : inForce().stream()
                        .map(reservation -> reservation
                                .start()
                                .minus(Duration.between(now, endFor(reservation, gang, now)))
                                .plusMillis(1));
        return Stream.concat(changes, inForce().stream().map(NodeReservationTerms::start))
                .flatMap(time -> Stream.of(time.minus(EVICTION_TIME), time))
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }

    /** Null if the gang has neither an estimate nor a limit, or has run past them. */
    private static @Nullable Instant knownEnd(Gang gang, Instant start) {
        Instant end = gang.runTime().nextEnd(start);
        return end != null && end.isAfter(start) ? end : null;
    }

    private static Instant endFor(NodeReservationTerms reservation, Gang gang, Instant start) {
        return requireNonNullElse(knownEnd(gang, start), start.plus(reservation.assumedRunTime()));
    }

    private static boolean admits(NodeReservationTerms reservation, QueueInfo queue) {
        return reservation.queues().stream()
                .anyMatch(name -> QueueTree.isRoot(name)
                        || queue.pathToRoot().stream()
                                .anyMatch(each -> each.name().equals(name)));
    }

    /** Whether an active reservation keeps the queue out of the pool, however short its jobs are. */
    public boolean shutsOut(QueueInfo queue, Pool pool) {
        return !pool.nodeReservations().isEmpty()
                && activeIn(pool).anyMatch(reservation -> shutsOut(reservation, queue, pool));
    }

    /** The same for one active reservation of the pool. A null queue stands for one that has been deleted. */
    public boolean shutsOut(NodeReservationTerms reservation, @Nullable QueueInfo queue, Pool pool) {
        return reservation.isMaintenance()
                || queue == null
                || bookingsFor(queue, pool).findAny().isEmpty();
    }

    /** The active reservations that book the pool for the queue. */
    public Stream<NodeReservationTerms> bookingsFor(QueueInfo queue, Pool pool) {
        return activeIn(pool).filter(reservation -> admits(reservation, queue));
    }

    public boolean hasActiveBooking(QueueInfo queue) {
        return !inForce.isEmpty()
                && inForce().stream()
                        .anyMatch(reservation -> reservation.isActiveAt(now) && admits(reservation, queue));
    }

    public boolean anyActiveBooking() {
        return !inForce.isEmpty()
                && inForce().stream()
                        .anyMatch(reservation -> reservation.isActiveAt(now) && !reservation.isMaintenance());
    }

    /** Whether a reservation of the pool is draining or active, so that only some jobs can use it. */
    public boolean isRestricted(Pool pool) {
        return !pool.nodeReservations().isEmpty()
                && pool.nodeReservations().stream()
                        .anyMatch(name -> named(name).phaseAt(now) != NodeReservationPhase.SCHEDULED);
    }

    /** Whether a reservation that is not for the queue leaves it the pool only for short jobs. */
    public boolean isDrainingFor(QueueInfo queue, Pool pool) {
        return !pool.nodeReservations().isEmpty()
                && pool.nodeReservations().stream()
                        .map(this::named)
                        .anyMatch(reservation -> reservation.phaseAt(now) == NodeReservationPhase.DRAINING
                                && !admits(reservation, queue));
    }

    private Stream<NodeReservationTerms> activeIn(Pool pool) {
        return pool.nodeReservations().stream().map(this::named).filter(reservation -> reservation.isActiveAt(now));
    }

    void update(NodeReservationFacts reservation) {
        String name = reservation.ref().name();
        NodeReservationFacts before = byName.put(name, reservation);
        if (before == null || !before.ref().equals(reservation.ref())) {
            statusWrites.put(name, new StatusWriteCache<>());
            edited = true;
        } else {
            edited |= !before.spec().equals(reservation.spec());
        }
        statusWrites(reservation).observe(reservation.status());
    }

    void remove(String name) {
        edited |= byName.remove(name) != null;
        statusWrites.remove(name);
    }

    void statusWriteFailed(String name, Instant time) {
        Optional.ofNullable(statusWrites.get(name)).ifPresent(status -> status.failed(time));
    }

    /** Applies the changes so far, and the passing of time. Returns true if any gang's access may have changed. */
    boolean refresh(Instant time, Consumer<List<Gang>> displaced) {
        boolean clockWentBack = time.isBefore(now)
                && inForce().stream().anyMatch(reservation -> reservation.phaseAt(time) != reservation.phaseAt(now));
        now = time;
        if (!edited && !clockWentBack && (nextPhaseAt == null || nextPhaseAt.isAfter(now))) {
            return false;
        }
        edited = false;
        version++;
        inForce.clear();
        all().stream()
                .flatMap(reservation -> Stream.ofNullable(reservation.spec().terms()))
                .filter(reservation -> now.isBefore(reservation.end()))
                .forEach(reservation -> inForce.put(reservation.name(), reservation));
        nextPhaseAt = inForce().stream()
                .flatMap(reservation -> reservation.nextPhaseAfter(now).stream())
                .min(Comparator.naturalOrder())
                .orElse(null);
        displaced.accept(nodes.setNodeReservations(List.copyOf(inForce())));
        return true;
    }
}
