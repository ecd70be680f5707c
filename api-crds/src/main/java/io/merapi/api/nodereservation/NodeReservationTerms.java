package io.merapi.api.nodereservation;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import io.merapi.api.queuetree.QueueTree;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A valid NodeReservation, parsed. It is active from {@code start} up to, but not including, {@code end}.
 *
 * @param queues empty for a maintenance window
 */
public record NodeReservationTerms(
        String name,
        Instant created,
        Selector nodes,
        Instant start,
        Instant end,
        List<String> queues,
        Duration assumedRunTime,
        boolean evictsRunning) {
    public static final String NO_NODE_WARNING = "its nodeSelector matches no node";

    public boolean isMaintenance() {
        return queues.isEmpty();
    }

    public boolean isActiveAt(Instant time) {
        return !time.isBefore(start) && time.isBefore(end);
    }

    /** Whether it is a booking for a queue. The predicate accepts the names of that queue and of its ancestors. */
    public boolean isFor(Predicate<String> queueOrAncestor) {
        return !isMaintenance() && queues.stream().anyMatch(queueOrAncestor.or(QueueTree::isRoot));
    }

    /** When a job that begins at that time is taken to end. */
    public Instant endOfJob(Instant begin, @Nullable Instant knownEnd) {
        return knownEnd != null ? knownEnd : begin.plus(assumedRunTime);
    }

    /** Whether a job that holds nodes from one time, and begins on them at the same or a later one, runs into it. */
    public boolean overlapsJob(Instant from, Instant begin, @Nullable Instant knownEnd) {
        return from.isBefore(end)
                && (!begin.isBefore(start) || endOfJob(begin, knownEnd).isAfter(start));
    }

    /**
     * Whether a job's own booking lets it use the nodes that both select, although it runs into this one. Two bookings
     * share the nodes while they overlap. And a booking that follows another must not keep the first one's queues from
     * running jobs without an estimate.
     */
    public boolean isLiftedBy(NodeReservationTerms booking, Instant from, boolean endIsKnown) {
        return !isMaintenance()
                && (booking.isActiveAt(from.isAfter(start) ? from : start)
                        || (!endIsKnown && booking.isActiveAt(from)));
    }

    public NodeReservationPhase phaseAt(Instant time) {
        if (!time.isBefore(start)) {
            return time.isBefore(end) ? NodeReservationPhase.ACTIVE : NodeReservationPhase.ENDED;
        }
        return time.isBefore(drainsFrom()) ? NodeReservationPhase.SCHEDULED : NodeReservationPhase.DRAINING;
    }

    /** When its phase next changes. Empty once it has ended. */
    public Optional<Instant> nextPhaseAfter(Instant time) {
        return Stream.of(drainsFrom(), start, end).filter(time::isBefore).findFirst();
    }

    private Instant drainsFrom() {
        return start.minus(assumedRunTime);
    }

    /** What it is for, such as "maintenance" or "booked for queue vision". */
    public String purpose() {
        return isMaintenance()
                ? "maintenance"
                : WireValues.truncate(
                        "booked for " + (queues.size() == 1 ? "queue " : "queues ") + String.join(", ", queues), 120);
    }

    /** Its name, purpose and times, for a message. */
    public String describe() {
        return "NodeReservation \"" + name + "\" (" + purpose() + ", from " + WireValues.formatTime(start) + " to "
                + WireValues.formatTime(end) + ")";
    }

    public boolean selects(Map<String, String> nodeLabels) {
        return nodes.matches(nodeLabels);
    }

    /** A warning for each of its queues that is not among the known ones. */
    public List<String> unknownQueueWarnings(Collection<String> known) {
        return queues.stream()
                .filter(queue -> !QueueTree.isRoot(queue) && !known.contains(queue))
                .map(queue -> "queue " + WireValues.quote(queue) + " does not exist" + Names.didYouMean(queue, known))
                .toList();
    }
}
