package io.merapi.cli.nodes;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.WireValues;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.NodeReservationFacts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A NodeReservation. The components are the fields of the JSON output.
 *
 * @param start empty if it is invalid, as is {@code end}
 * @param queues empty for a maintenance window
 * @param problems what needs attention
 */
public record NodeReservationSummary(
        String name,
        String phase,
        String start,
        String end,
        List<String> queues,
        List<String> nodes,
        List<String> problems) {
    public static final int FEW_NODES = 4;

    /** Those that have not ended, the earliest first. */
    public static List<NodeReservationSummary> allIn(ClusterSnapshot cluster) {
        return includingEnded(cluster).stream()
                .filter(summary -> !summary.phase.equals(NodeReservationPhase.ENDED.wire()))
                .toList();
    }

    /** The earliest first. The phase follows from the time, so it is right also while no scheduler runs. */
    public static List<NodeReservationSummary> includingEnded(ClusterSnapshot cluster) {
        return cluster.facts(NodeReservation.class, NodeReservationFacts.class)
                .map(reservation -> of(reservation, cluster))
                .sorted(Comparator.comparing(NodeReservationSummary::start).thenComparing(NodeReservationSummary::name))
                .toList();
    }

    /** The first nodes, and how many more there are. */
    public String nodeNames(String separator, int most) {
        int shown = Math.min(nodes.size(), most);
        return String.join(separator, nodes.subList(0, shown))
                + (shown < nodes.size() ? " and " + (nodes.size() - shown) + " more" : "");
    }

    private static NodeReservationSummary of(NodeReservationFacts reservation, ClusterSnapshot cluster) {
        String name = reservation.ref().name();
        NodeReservationTerms terms = reservation.spec().terms();
        if (terms == null) {
            return new NodeReservationSummary(
                    name,
                    NodeReservationPhase.INVALID.wire(),
                    "",
                    "",
                    List.of(),
                    List.of(),
                    List.of("it has no effect: " + reservation.spec().describeFaults()));
        }
        List<String> nodes = cluster.facts(Node.class, NodeFacts.class)
                .filter(node -> terms.selects(node.labels()))
                .map(NodeFacts::name)
                .sorted()
                .toList();
        List<String> problems = new ArrayList<>(terms.unknownQueueWarnings(
                cluster.all(Queue.class).stream().map(StoredObject::name).toList()));
        if (nodes.isEmpty()) {
            problems.add(NodeReservationTerms.NO_NODE_WARNING);
        }
        NodeReservationStatus status = reservation.status();
        if (status != null && status.remainingPods() > 0 && terms.isActiveAt(cluster.time())) {
            problems.add("pods that should have ended still run on its nodes: " + status.remainingPods());
        }
        return new NodeReservationSummary(
                name,
                terms.phaseAt(cluster.time()).wire(),
                WireValues.formatTime(terms.start()),
                WireValues.formatTime(terms.end()),
                terms.queues(),
                nodes,
                List.copyOf(problems));
    }
}
