package io.merapi.bench;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Quantities;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Judges the pods that a run left, as a fresh list shows them. */
final class Audit {
    private Audit() {}

    /**
     * The first thing that is wrong.
     *
     * @param due the gangs whose pods must all be bound, or if stuck, all say why not
     * @param whole further gangs, of which either every pod is bound or none
     */
    static Optional<String> fault(List<JsonNode> pods, int nodes, List<Gang> due, List<Gang> whole) {
        Map<String, JsonNode> byName = pods.stream()
                .collect(Collectors.toMap(pod -> pod.at("/metadata/name").asText(), pod -> pod));
        return Stream.of(
                        due.stream()
                                .flatMap(gang -> gang.pods().stream()
                                        .flatMap(pod -> podFault(gang, pod, byName.get(pod)).stream())),
                        whole.stream()
                                .filter(gang -> isPartial(gang, byName))
                                .map(gang -> "only part of gang " + gang.name() + " is bound"),
                        nodeFaults(pods, nodes))
                .flatMap(faults -> faults)
                .findFirst();
    }

    private static Optional<String> podFault(Gang gang, String name, @Nullable JsonNode pod) {
        if (pod == null) {
            return Optional.of("pod " + name + " is missing");
        }
        if (node(pod).isEmpty() != gang.stuck()) {
            return Optional.of(
                    "pod " + name + (gang.stuck() ? " is bound to a node that it does not select" : " is not bound"));
        }
        boolean saysWhy = pod.at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> condition.path("type").asText().equals("PodScheduled")
                        && condition.path("reason").asText().equals("Unschedulable")
                        && !condition.path("message").asText().isEmpty());
        return gang.stuck() && !saysWhy
                ? Optional.of("pod " + name + " does not say why it is unschedulable")
                : Optional.empty();
    }

    private static boolean isPartial(Gang gang, Map<String, JsonNode> pods) {
        long bound = gang.pods().stream()
                .map(pods::get)
                .filter(pod -> pod != null && !node(pod).isEmpty())
                .count();
        return bound > 0 && bound < gang.size();
    }

    private static Stream<String> nodeFaults(List<JsonNode> pods, int nodes) {
        Set<String> known = IntStream.range(0, nodes).mapToObj(Sizes::node).collect(Collectors.toSet());
        return pods.stream()
                .filter(pod -> !node(pod).isEmpty()
                        && !pod.at("/status/phase").asText().equals("Succeeded"))
                .collect(Collectors.groupingBy(Audit::node))
                .entrySet()
                .stream()
                .filter(node -> !known.contains(node.getKey()) || isOverbooked(node.getValue()))
                .map(node -> "node " + node.getKey()
                        + (known.contains(node.getKey()) ? " is overbooked" : " does not exist"));
    }

    private static boolean isOverbooked(List<JsonNode> pods) {
        return pods.size() > Sizes.NODE_PODS
                || requested(pods, Quantities.CPU) > Sizes.NODE_CPUS
                || requested(pods, Quantities.MEMORY) > Sizes.NODE_MEMORY_GIB * Math.pow(2, 30);
    }

    private static double requested(List<JsonNode> pods, String resource) {
        return pods.stream()
                .mapToDouble(pod -> Quantities.parse(pod.at("/spec/containers/0/resources/requests/" + resource)
                                .asText())
                        .doubleValue())
                .sum();
    }

    private static String node(JsonNode pod) {
        return pod.at("/spec/nodeName").asText();
    }
}
