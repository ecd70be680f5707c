package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Which pods are on which nodes and in which queues, as one observer knows it from raw objects. It says whether a pod may go on a node,
 * and by brute force whether a gang fits.
 */
record Layout(Map<String, Stored> nodes, Map<String, Stored> queues, List<Placed> placed) {

    /**
     * A pod that takes room, or one that is supposed to.
     *
     * @param pod a pod or a template
     * @param queue the one that it is charged to, or empty
     */
    record Placed(JsonNode pod, Room request, String node, String group, String queue) {
        String uid() {
            return pod.path("metadata").path("uid").asText();
        }
    }

    /** A pod that needs a node, or the template of one. */
    record Wanted(JsonNode pod, Room request) {
        Wanted(JsonNode pod) {
            this(pod, Room.requestOf(pod));
        }
    }

    Layout keeping(Predicate<Placed> which) {
        return new Layout(nodes, queues, placed.stream().filter(which).toList());
    }

    Room free(Stored node) {
        return node.allocatable().minus(sum(pod -> pod.node().equals(node.name)));
    }

    /** The queue, or one above it, that has too little capability left for this. */
    Optional<Stored> exceeded(String queue, Room asked) {
        return lineage(queue).stream()
                .filter(each -> !asked.fitsIn(each.capability().minus(usedBy(each))))
                .findFirst();
    }

    Room usedBy(Stored queue) {
        return sum(pod -> lineage(pod.queue()).contains(queue));
    }

    private Room sum(Predicate<Placed> which) {
        Room sum = Room.NONE;
        for (Placed pod : placed) {
            sum = which.test(pod) ? sum.plus(pod.request()) : sum;
        }
        return sum;
    }

    /** The queue and those above it, except for root, whose limits bind nobody. */
    List<Stored> lineage(String queue) {
        var lineage = new ArrayList<Stored>();
        for (Stored each = queues.get(queue);
                each != null && !each.name.equals("root");
                each = queues.get(each.spec().path("parent").asText())) {
            lineage.add(each);
        }
        return lineage;
    }

    /** Whether the pods could all start now, on those nodes that are {@code usable}. A doubtful case counts as not fitting. */
    boolean fits(Stored group, List<Wanted> pods, Predicate<Stored> usable) {
        if (pods.stream().anyMatch(pod -> pod.request().leavesVendorOpen())) {
            return Stream.of(new Room(0, 1, 0, 0), new Room(0, 0, 1, 0))
                    .anyMatch(vendor -> fits(
                            group,
                            pods.stream()
                                    .map(pod -> pod.request().leavesVendorOpen()
                                            ? new Wanted(
                                                    pod.pod(), pod.request().plus(vendor))
                                            : pod)
                                    .toList(),
                            usable));
        }
        List<Stored> open = nodes.values().stream()
                .filter(node -> node.schedulable() && usable.test(node))
                .toList();
        Room asked = pods.stream().map(Wanted::request).reduce(Room.NONE, Room::plus);
        return exceeded(group.queue(), asked).isEmpty()
                && lineage(group.queue()).stream()
                        .allMatch(queue -> usedBy(queue).fitsIn(queue.capability()))
                && asked.fitsIn(spare(group, pods, open))
                && new Layout(nodes, queues, new ArrayList<>(placed)).pack(group, pods, open);
    }

    /** The free room of the nodes that every pod may use, or of all nodes if no queue has a guarantee, less the unused guarantees. */
    private Room spare(Stored group, List<Wanted> pods, List<Stored> open) {
        Room guaranteed = queues.values().stream()
                .filter(queue -> !queue.name.equals(group.queue()))
                .map(queue -> queue.guarantee().beyond(sum(pod -> pod.queue().equals(queue.name))))
                .reduce(Room.NONE, Room::plus);
        return open.stream()
                .filter(node -> guaranteed.equals(Room.NONE)
                        || pods.stream()
                                .allMatch(pod -> pod.request().fitsIn(node.allocatable())
                                        && PlacementRules.selects(pod.pod(), node)))
                .map(node -> free(node).beyond(Room.NONE))
                .reduce(Room.NONE, Room::plus)
                .minus(guaranteed);
    }

    private boolean pack(Stored group, List<Wanted> pods, List<Stored> open) {
        if (pods.isEmpty()) {
            return true;
        }
        Wanted pod = pods.getFirst();
        for (Stored node : open) {
            if (pod.request().fitsIn(free(node))
                    && PlacementRules.broken(this, group, pod.pod(), node).isEmpty()
                    && PlacementRules.isNearItsLikes(this, pod.pod(), node)) {
                placed.add(new Placed(pod.pod(), pod.request(), node.name, group.name, group.queue()));
                if (pack(group, pods.subList(1, pods.size()), open)) {
                    return true;
                }
                placed.removeLast();
            }
        }
        return false;
    }

    Stream<Placed> peers(Stored group) {
        return placed.stream().filter(pod -> pod.group().equals(group.name));
    }

    /** Empty for a node that is not known. */
    String rack(String node) {
        return nodes.containsKey(node) ? nodes.get(node).label(Machines.RACK) : "";
    }
}
