package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.cache.WaitReason;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names, for a wait reason, the NodeReservations that keep a gang off nodes which it could otherwise use. */
public final class NodeReservationExplainer {
    private static final int MAX_NAMED = 2;

    private NodeReservationExplainer() {}

    /**
     * Why the request would not fit even on empty nodes, or null. If only NodeReservations are the cause, the wait has
     * an end, so the reason is not the one that {@code fitError} gives for the remaining nodes.
     */
    public static @Nullable WaitReason fitError(
            PlacementAttempt attempt, Function<PlacementAttempt, @Nullable WaitReason> fitError) {
        WaitReason reason = fitError.apply(attempt);
        if (reason == null || inTheWay(attempt).isEmpty()) {
            return reason;
        }
        return requireNonNullElse(
                fitError.apply(attempt.ignoringNodeReservations()),
                new WaitReason(WaitReason.Code.NODE_RESERVED, "it needs nodes of " + describe(attempt)));
    }

    /** For a gang that waits for room on the remaining nodes. Empty if no reservation is in its way. */
    public static String note(PlacementAttempt attempt) {
        return inTheWay(attempt).isEmpty() ? "" : "it may not use the nodes of " + describe(attempt);
    }

    /** The earliest first. */
    public static List<NodeReservationTerms> inTheWay(PlacementAttempt attempt) {
        if (attempt.request.access().isOpen()) {
            return List.of();
        }
        return attempt.ignoringNodeReservations().pools().stream()
                .flatMap(attempt.request.access()::closing)
                .distinct()
                .map(attempt.cache.nodeReservations()::named)
                .sorted(Comparator.comparing(NodeReservationTerms::start).thenComparing(NodeReservationTerms::name))
                .toList();
    }

    private static String describe(PlacementAttempt attempt) {
        List<NodeReservationTerms> reservations = inTheWay(attempt);
        String named = reservations.stream()
                        .limit(MAX_NAMED)
                        .map(NodeReservationTerms::describe)
                        .collect(Collectors.joining(" and "))
                + (reservations.size() > MAX_NAMED ? " and " + (reservations.size() - MAX_NAMED) + " more" : "");
        NodeReservationTerms first = reservations.getFirst();
        if (first.isActiveAt(attempt.cache.now())) {
            return named;
        }
        return attempt.request.access().estimated()
                ? named + ", and it would not end before the start"
                : named + ", and with no running estimate it is taken to run for "
                        + GoDurations.format(first.assumedRunTime());
    }
}
