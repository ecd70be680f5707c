package io.merapi.admission.core.gpupod;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.api.Keys;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.Architectures;
import io.merapi.api.resources.Quantities;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/**
 * Estimates each kind's capacity for a new pod, from the nodes and pods that admission watches. It leaves out volumes,
 * inter-pod rules, guarantees and holds, which only the scheduler knows.
 */
final class CapacityEstimator {
    /** Counting stops here, which bounds the work for a huge group. */
    static final int MAX_COUNTED = 256;

    private final NodeInventory inventory;
    private final QueueSnapshot queues;
    private final GpuGroupFacts group;
    private final List<JsonNode> quotas;
    private final List<GpuPodFacts> pods;
    private final Map<String, List<GpuPodFacts>> byNode;
    private final Map<String, List<NodeGpuResource>> gpusByNode = new HashMap<>();
    private final Map<String, List<NodeGpuResource>> gpusByKind = new HashMap<>();

    CapacityEstimator(
            NodeInventory inventory,
            QueueSnapshot queues,
            GpuGroupFacts group,
            List<JsonNode> quotas,
            List<GpuPodFacts> pods) {
        this.inventory = inventory;
        this.queues = queues;
        this.group = group;
        this.quotas = quotas;
        this.pods = pods;
        this.byNode = pods.stream().collect(Collectors.groupingBy(GpuPodFacts::node));
    }

    /** A node, with its GPUs of the kind that is being judged. */
    private record GpuNode(NodeCapacityFacts facts, NodeGpuResource gpu) {}

    KindCapacity of(PodOnKind pod) {
        List<GpuNode> nodes = inventory.nodes().stream()
                .flatMap(node -> node.gpus().stream()
                        .filter(gpu -> gpu.kind().equals(pod.kind().name()))
                        .map(gpu -> new GpuNode(node.facts(), gpu)))
                .toList();
        List<GpuNode> up =
                nodes.stream().filter(node -> node.facts().inService()).toList();
        if (nodes.isEmpty()) {
            return new KindCapacity(0, 0, 0, 0, 0);
        }
        GpuPodFacts own = pod.facts();
        NodeGpuResource gpu = nodes.getFirst().gpu();
        int limit = Math.min(quotaLeft(pod), capabilityLeft(pod, gpu, _ -> false));
        // The scheduler has found that an unschedulable pod does not fit, so it takes none of the free capacity.
        Predicate<GpuPodFacts> takesFree = other -> !other.unschedulable() || other.isInGroupOf(own);
        Predicate<GpuPodFacts> stays = other -> !other.terminating()
                && (other.priority() >= own.priority()
                        || (!other.node().isEmpty() && other.queue().isEmpty()));
        double waiting = Stream.concat(Stream.of(own), waitingFor(pod))
                .mapToDouble(each -> each.demand().cardsOn(gpu))
                .sum();
        double cards = up.stream()
                .mapToDouble(node -> new GpuPodFacts.Demand(node.facts().allocatable(), 0).cardsOn(node.gpu()))
                .sum();
        return new KindCapacity(
                count(pod, up, takesFree, Math.min(limit, capabilityLeft(pod, gpu, takesFree))),
                count(pod, up, stays, Math.min(limit, capabilityLeft(pod, gpu, stays))),
                count(pod, up, _ -> false, limit),
                count(pod, nodes, _ -> false, limit),
                waiting / cards);
    }

    private Stream<GpuPodFacts> waitingFor(PodOnKind pod) {
        return byNode.getOrDefault("", List.of()).stream()
                .filter(other -> other.kind().equals(pod.kind().name()) && !other.terminating());
    }

    /** How many copies of the pod fit beside the {@code counted} pods, once those that wait have taken their room. */
    private int count(PodOnKind pod, List<GpuNode> nodes, Predicate<GpuPodFacts> counted, int limit) {
        GpuPodFacts own = pod.facts();
        List<NodeUsage> usages = new ArrayList<>();
        for (GpuNode node : nodes) {
            var usage = new NodeUsage(node.facts(), node.gpu());
            byNode.getOrDefault(node.facts().label(Requirement.NODE_NAME), List.of()).stream()
                    .filter(counted)
                    .forEach(other -> usage.add(other.demand(), other.isInGroupOf(own)));
            usages.add(usage);
        }
        waitingFor(pod)
                .filter(counted)
                .collect(Collectors.groupingBy(
                        other -> Map.entry(other.demand(), other.isInGroupOf(own)),
                        LinkedHashMap::new,
                        Collectors.counting()))
                .forEach((like, count) -> fill(usages, like.getKey(), like.getValue(), count));
        usages.removeIf(usage -> !mayUse(pod, usage.node()));
        return fill(usages, own.demand(), true, Math.min(limit, requireNonNullElse(group.size(), MAX_COUNTED)));
    }

    private int fill(List<NodeUsage> nodes, GpuPodFacts.Demand demand, boolean inGroup, long most) {
        int placed = 0;
        for (NodeUsage node : nodes) {
            while (placed < most && node.fits(demand, inGroup && group.keepsApart())) {
                node.add(demand, inGroup);
                placed++;
            }
        }
        return placed;
    }

    private boolean mayUse(PodOnKind pod, NodeCapacityFacts node) {
        List<String> architectures = group.architectures().names();
        String named = pod.facts().node();
        return named.isEmpty()
                ? node.satisfies(pod.constraints())
                        && (architectures.isEmpty() || architectures.contains(node.label(Architectures.LABEL)))
                        && queues.allowsNodeGroup(group.queue(), node.label(Keys.NODE_GROUP))
                : named.equals(node.label(Requirement.NODE_NAME));
    }

    /** The API server would refuse a pod beyond this. A quota with scopes may not apply to the pod, and is left out. */
    int quotaLeft(PodOnKind pod) {
        String resource = pod.kind().spec().resourceName();
        String key = "requests." + resource;
        return copies(quotas.stream()
                .filter(quota -> quota.at("/spec/scopes").isEmpty()
                        && quota.at("/spec/scopeSelector").isEmpty()
                        && quota.at("/status/hard").has(key))
                .mapToDouble(quota -> (amount(quota.at("/status/hard").path(key))
                                - amount(quota.at("/status/used").path(key)))
                        / pod.facts().demand().of(resource)));
    }

    private static double amount(JsonNode quantity) {
        try {
            return Quantities.parse(quantity.asText("0")).doubleValue();
        } catch (IllegalArgumentException e) {
            return 0;
        }
    }

    /** How many copies the capability of the queue and its ancestors allows, beside their {@code counted} pods. */
    private int capabilityLeft(PodOnKind pod, NodeGpuResource gpu, Predicate<GpuPodFacts> counted) {
        return copies(Stream.of(gpu.resource(), Keys.GPU_OF_KIND + gpu.kind(), Keys.ANY_GPU)
                .flatMapToDouble(resource -> queues.capabilities(group.queue(), resource).entrySet().stream()
                        .mapToDouble(limit ->
                                (limit.getValue().doubleValue() - usedUnder(limit.getKey(), resource, pod, counted))
                                        / charge(pod.facts().demand(), gpu, resource))));
    }

    private double usedUnder(String queue, String resource, PodOnKind own, Predicate<GpuPodFacts> counted) {
        return pods.stream()
                .filter(counted.and(other -> other.isInGroupOf(own.facts()) || queues.isUnder(other.queue(), queue)))
                .mapToDouble(other -> gpusOf(other).stream()
                        .mapToDouble(gpu -> charge(other.demand(), gpu, resource))
                        .sum())
                .sum();
    }

    /** The GPUs of the pod's node or, while it waits, those of some node of its kind. */
    private List<NodeGpuResource> gpusOf(GpuPodFacts pod) {
        if (gpusByNode.isEmpty()) {
            inventory.nodes().forEach(node -> {
                gpusByNode.put(node.facts().label(Requirement.NODE_NAME), node.gpus());
                node.gpus().forEach(gpu -> gpusByKind.putIfAbsent(gpu.kind(), List.of(gpu)));
            });
        }
        return pod.node().isEmpty()
                ? gpusByKind.getOrDefault(pod.kind(), List.of())
                : gpusByNode.getOrDefault(pod.node(), List.of());
    }

    /** What a pod on these GPUs counts for, under one of the resources that a capability can name. */
    private static double charge(GpuPodFacts.Demand pod, NodeGpuResource gpu, String resource) {
        if (resource.equals(gpu.resource())) {
            return (double) pod.of(resource);
        }
        return resource.equals(Keys.ANY_GPU) || resource.equals(Keys.GPU_OF_KIND + gpu.kind()) ? pod.cardsOn(gpu) : 0;
    }

    /** The least of the limits, rounded down. The margin keeps three thirds of a card from counting as two. */
    private static int copies(DoubleStream limits) {
        return (int) Math.clamp(limits.min().orElse(MAX_COUNTED) + 1e-6, 0, MAX_COUNTED);
    }
}
