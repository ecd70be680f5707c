package io.merapi.scheduler.nodereservation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.StatusWriteCache;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes each NodeReservation's status, and a warning event for each thing that newly needs attention. What is new is
 * judged by the stored status, so a restart repeats no event.
 */
final class NodeReservationStatusUpdater {
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);
    private static final int MAX_MESSAGE = 1000;
    private static final String PODS_REMAIN = "pods still run on its nodes";

    private record Warning(String reason, String message) {}

    /** The status that a reservation should have, and the groups to warn when it first shows remaining pods. */
    private record Desired(NodeReservationStatus status, List<Warning> warnings, List<ObjectRef> stayingGroups) {}

    private final ClusterCache cache;
    private final Map<String, Desired> desired = new HashMap<>();

    NodeReservationStatusUpdater(ClusterCache cache) {
        this.cache = cache;
    }

    /** {@code protection} is what keeps some of the remaining pods from being evicted. */
    void observe(NodeReservationFacts reservation, ReservedNodes nodes, @Nullable String protection) {
        NodeReservationTerms terms = reservation.spec().terms();
        NodeReservationPhase phase = terms == null ? NodeReservationPhase.INVALID : terms.phaseAt(cache.now());
        List<ObjectRef> staying = nodes.stayingByGang().keySet().stream()
                .flatMap(gang -> Stream.ofNullable(gang.facts()))
                .map(PodGroupFacts::ref)
                .toList();
        List<Warning> warnings = new ArrayList<>();
        if (terms == null) {
            warnings.add(new Warning(
                    "Invalid", "it has no effect: " + reservation.spec().describeFaults()));
        } else if (phase != NodeReservationPhase.ENDED) {
            if (nodes.count() == 0) {
                warnings.add(new Warning("NoMatchingNode", NodeReservationTerms.NO_NODE_WARNING));
            }
            if (!staying.isEmpty()) {
                warnings.add(new Warning(
                        "PodsRemain", PODS_REMAIN + (protection == null ? "" : ", protected by " + protection)));
            }
            unknownQueues(terms).forEach(warning -> warnings.add(new Warning("QueueNotFound", warning)));
        }
        String message = warnings.stream().map(Warning::message).collect(Collectors.joining("; "));
        var status = new NodeReservationStatus(
                phase.wire(),
                terms == null ? null : WireValues.formatTime(terms.end()),
                nodes.count(),
                nodes.remaining().size(),
                message.isEmpty() ? null : WireValues.truncate(message, MAX_MESSAGE));
        desired.put(reservation.ref().name(), new Desired(status, warnings, staying));
    }

    private List<String> unknownQueues(NodeReservationTerms terms) {
        return terms.queues().stream().allMatch(queue -> cache.queues().named(queue) != null)
                ? List.of()
                : terms.unknownQueueWarnings(
                        cache.queues().all().stream().map(QueueInfo::name).toList());
    }

    void write(CurrentCycle cycle) {
        if (desired.size() > cache.nodeReservations().all().size()) {
            desired.keySet()
                    .retainAll(cache.nodeReservations().all().stream()
                            .map(reservation -> reservation.ref().name())
                            .collect(Collectors.toSet()));
        }
        for (NodeReservationFacts reservation : cache.nodeReservations().all()) {
            Desired next = requireNonNull(desired.get(reservation.ref().name()));
            StatusWriteCache<NodeReservationStatus> writes =
                    cache.nodeReservations().statusWrites(reservation);
            NodeReservationStatus before = writes.expected();
            if (!next.status().equals(before)) {
                Instant due = writes.nextWrite(MIN_INTERVAL);
                cycle.wakeBy(due);
                if (!due.isAfter(cycle.now())) {
                    writes.sent(next.status(), cycle.now());
                    cycle.add(new Effect.UpdateNodeReservationStatus(reservation.ref(), next.status()));
                    warn(reservation, next, before == null ? "" : requireNonNullElse(before.message(), ""), cycle);
                }
            }
        }
    }

    private static void warn(NodeReservationFacts reservation, Desired next, String said, CurrentCycle cycle) {
        if (said.equals(next.status().message())) {
            return;
        }
        next.warnings().stream()
                .filter(warning -> !said.contains(warning.message()))
                .forEach(warning -> cycle.add(new Effect.RecordNodeReservationWarning(
                        reservation.ref(), warning.reason(), warning.message())));
        NodeReservationTerms terms = reservation.spec().terms();
        if (terms != null && !said.contains(PODS_REMAIN)) {
            next.stayingGroups()
                    .forEach(group -> cycle.add(new Effect.RecordPodGroupWarning(
                            group, "NodeReserved", "its pods still run on nodes of " + terms.describe())));
        }
    }
}
