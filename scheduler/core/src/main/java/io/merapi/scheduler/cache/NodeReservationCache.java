package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.facts.NodeReservationFacts;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The NodeReservations, and whom each keeps off its nodes. Nodes with the same reservations are in one {@link Pool}, so
 * a reservation is applied to whole pools, and no node is checked alone.
 */
public final class NodeReservationCache {
    private final NodeCache nodes;
    private final Map<String, NodeReservationFacts> byName = new TreeMap<>();
    private final Map<String, StatusWriteCache<NodeReservationStatus>> statusWrites = new HashMap<>();
    /** The valid ones that have not ended. */
    private final Map<String, NodeReservationTerms> inForce = new TreeMap<>();

    private NodeReservationAccessFinder accesses = new NodeReservationAccessFinder(List.of());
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
        return accesses.between(
                gang,
                inForce().stream().filter(booking -> admits(booking, queue)).toList(),
                from,
                start);
    }

    /** When the gang's access may next change while it waits, other than with the phase of a reservation. */
    public Optional<Instant> nextAccessChange(Gang gang) {
        return accesses.nextChange(gang, now);
    }

    private static boolean admits(NodeReservationTerms reservation, QueueInfo queue) {
        return !reservation.isMaintenance()
                && reservation.isFor(name ->
                        queue.pathToRoot().stream().anyMatch(each -> each.name().equals(name)));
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
        accesses = new NodeReservationAccessFinder(List.copyOf(inForce()));
        displaced.accept(nodes.setNodeReservations(List.copyOf(inForce())));
        return true;
    }
}
