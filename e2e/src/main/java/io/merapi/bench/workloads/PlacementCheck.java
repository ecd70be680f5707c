package io.merapi.bench.workloads;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the pods after a run: no gang is partly bound, no node is overcommitted, and every pod that should be bound
 * is.
 */
final class PlacementCheck {
    private PlacementCheck() {}

    /**
     * Describes the first error, if there is one.
     *
     * @param requiredGangs gangs whose pods must all be bound or, for a stuck gang, all have an Unschedulable condition
     * @param allOrNothingGangs gangs that may still be waiting, but must not be partly bound
     */
    static Optional<String> firstError(
            List<JsonNode> pods, int nodes, List<GangSpec> requiredGangs, List<GangSpec> allOrNothingGangs) {
        Map<String, JsonNode> byName = pods.stream()
                .collect(Collectors.toMap(pod -> pod.at("/metadata/name").asText(), pod -> pod));
        return Stream.of(
                        requiredGangs.stream()
                                .flatMap(gang -> gang.podNames().stream()
                                        .flatMap(pod -> podError(gang, pod, byName.get(pod)).stream())),
                        allOrNothingGangs.stream()
                                .filter(gang -> isPartlyBound(gang, byName))
                                .map(gang -> "only part of gang " + gang.name() + " is bound"),
                        nodeErrors(pods, nodes))
                .flatMap(errors -> errors)
                .findFirst();
    }

    private static Optional<String> podError(GangSpec gang, String name, @Nullable JsonNode pod) {
        if (pod == null) {
            return Optional.of("pod " + name + " is missing");
        }
        if (node(pod).isEmpty() != gang.stuck()) {
            return Optional.of(
                    "pod " + name + (gang.stuck() ? " is bound to a node that it does not select" : " is not bound"));
        }
        boolean hasUnschedulableReason = pod.at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> condition.path("type").asText().equals("PodScheduled")
                        && condition.path("reason").asText().equals("Unschedulable")
                        && !condition.path("message").asText().isEmpty());
        return gang.stuck() && !hasUnschedulableReason
                ? Optional.of("pod " + name + " does not say why it is unschedulable")
                : Optional.empty();
    }

    private static boolean isPartlyBound(GangSpec gang, Map<String, JsonNode> pods) {
        long bound = gang.podNames().stream()
                .map(pods::get)
                .filter(pod -> pod != null && !node(pod).isEmpty())
                .count();
        return bound > 0 && bound < gang.size();
    }

    private static Stream<String> nodeErrors(List<JsonNode> pods, int nodes) {
        Set<String> known =
                IntStream.range(0, nodes).mapToObj(WorkloadSizes::nodeName).collect(Collectors.toSet());
        return pods.stream()
                .filter(pod -> !node(pod).isEmpty()
                        && !pod.at("/status/phase").asText().equals("Succeeded"))
                .collect(Collectors.groupingBy(PlacementCheck::node))
                .entrySet()
                .stream()
                .filter(node -> !known.contains(node.getKey()) || isOvercommitted(node.getValue()))
                .map(node -> "node " + node.getKey()
                        + (known.contains(node.getKey()) ? " is overbooked" : " does not exist"));
    }

    private static boolean isOvercommitted(List<JsonNode> pods) {
        return pods.size() > WorkloadSizes.NODE_PODS
                || requested(pods, Quantities.CPU) > WorkloadSizes.NODE_CPUS
                || requested(pods, Quantities.MEMORY) > WorkloadSizes.NODE_MEMORY_GIB * Math.pow(2, 30);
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
