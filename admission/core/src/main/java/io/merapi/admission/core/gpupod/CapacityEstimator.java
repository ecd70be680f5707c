package io.merapi.admission.core.gpupod;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.gpupod.GpuPodIndex.GpuNode;
import io.merapi.admission.core.gpupod.GpuPodIndex.Pods;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.api.Keys;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.Architectures;
import io.merapi.api.resources.Quantities;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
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

    private final GpuPodIndex index;
    private final QueueSnapshot queues;
    private final GpuGroupFacts group;
    private final List<JsonNode> quotas;
    private final ClosedNodes closed;
    private final List<Pods> pods;

    /** {@code own} is the new pod, with any kind. */
    CapacityEstimator(
            GpuPodIndex index,
            QueueSnapshot queues,
            GpuGroupFacts group,
            List<JsonNode> quotas,
            ClosedNodes closed,
            GpuPodFacts own) {
        this.index = index;
        this.queues = queues;
        this.group = group;
        this.quotas = quotas;
        this.closed = closed;
        this.pods = index.podsBeside(own);
    }

    /** The pods that one of the estimates counts, and what those of them that are bound use of a node. */
    private record View(Predicate<Pods> counts, Function<GpuNode, NodeUsage> usage, Set<String> nodesOfGroup) {
        static final View EMPTY = new View(_ -> false, GpuNode::whenEmpty, Set.of());
    }

    KindCapacity of(PodOnKind pod) {
        GpuPodIndex.KindNodes nodes = index.nodesOf(pod.kind().name());
        if (nodes == null) {
            return new KindCapacity(0, 0, 0, 0, 0);
        }
        GpuPodFacts own = pod.facts();
        NodeGpuResource gpu = nodes.gpu();
        Set<String> nodesOfGroup = group.keepsApart() && gpu.sharedBy() > 1
                ? index.groupOf(own)
                        .filter(other -> other.demand().of(gpu.resource()) > 0)
                        .map(GpuPodFacts::node)
                        .collect(Collectors.toSet())
                : Set.of();
        // The scheduler has found that an unschedulable pod does not fit, so it takes none of the free capacity.
        var now = new View(other -> !other.like().unschedulable() || other.inGroup(), GpuNode::now, nodesOfGroup);
        var afterEviction = new View(
                other -> other.like().staysFor(own.priority()),
                node -> node.afterEviction(own.priority()),
                nodesOfGroup);
        double waiting = own.demand().cardsOn(gpu)
                + waitingFor(pod)
                        .mapToDouble(each -> each.count() * each.like().demand().cardsOn(gpu))
                        .sum();
        // The scheduler does not place a pod that names its node, so no NodeReservation holds for it.
        List<GpuNode> open = closed.isEmpty() || !own.node().isEmpty()
                ? nodes.inService()
                : nodes.inService().stream()
                        .filter(node -> !closed.contains(node.whenEmpty().node()))
                        .toList();
        return new KindCapacity(
                count(pod, gpu, open, now),
                count(pod, gpu, open, afterEviction),
                count(pod, gpu, open, View.EMPTY),
                count(pod, gpu, nodes.all(), View.EMPTY),
                waiting / nodes.cards() * Math.max(1, nodes.inService().size()) / Math.max(1, open.size()));
    }

    private Stream<Pods> waitingFor(PodOnKind pod) {
        return pods.stream().filter(other -> other.like().waitsFor(pod.kind().name()));
    }

    /** How many copies of the pod fit beside the view's pods, once those that wait have taken their room. */
    private int count(PodOnKind pod, NodeGpuResource gpu, List<GpuNode> nodes, View view) {
        GpuPodFacts.Demand own = pod.facts().demand();
        int most = Math.min(
                Math.min(quotaLeft(pod), capabilityLeft(pod, gpu, view.counts())),
                requireNonNullElse(group.size(), MAX_COUNTED));
        Map<Map.Entry<GpuPodFacts.Demand, Boolean>, Integer> waiting = new LinkedHashMap<>();
        waitingFor(pod)
                .filter(view.counts())
                .forEach(each ->
                        waiting.merge(Map.entry(each.like().demand(), each.inGroup()), each.count(), Integer::sum));
        int placed = 0;
        for (int position = 0; position < nodes.size() && placed < most; position++) {
            GpuNode node = nodes.get(position);
            NodeUsage usage = view.usage().apply(node);
            // Where the kubelet picks the card, a node takes one pod of a group that keeps apart.
            int ofGroup = Integer.MAX_VALUE;
            if (group.keepsApart() && usage.kubeletPicksCard()) {
                ofGroup = view.nodesOfGroup().contains(node.name()) ? 0 : 1;
            }
            for (var each = waiting.entrySet().iterator(); each.hasNext() && usage.freeUnits() > 0; ) {
                var left = each.next();
                GpuPodFacts.Demand demand = left.getKey().getKey();
                boolean inGroup = left.getKey().getValue();
                int copies =
                        usage.copiesThatFit(demand, inGroup ? Math.min(ofGroup, left.getValue()) : left.getValue());
                if (copies > 0) {
                    usage = usage.plus(demand, copies);
                    ofGroup -= inGroup ? copies : 0;
                    left.setValue(left.getValue() - copies);
                    if (left.getValue() == 0) {
                        each.remove();
                    }
                }
            }
            int copies = usage.copiesThatFit(own, Math.min(ofGroup, most - placed));
            placed += copies > 0 && mayUse(pod, usage.node()) ? copies : 0;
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
    private int capabilityLeft(PodOnKind pod, NodeGpuResource gpu, Predicate<Pods> counted) {
        return copies(Stream.of(gpu.resource(), Keys.GPU_OF_KIND + gpu.kind(), Keys.ANY_GPU)
                .flatMapToDouble(resource -> queues.capabilities(group.queue(), resource).entrySet().stream()
                        .mapToDouble(
                                limit -> (limit.getValue().doubleValue() - usedUnder(limit.getKey(), resource, counted))
                                        / charge(pod.facts().demand(), gpu, resource))));
    }

    private double usedUnder(String queue, String resource, Predicate<Pods> counted) {
        Map<String, Boolean> isUnder = new HashMap<>();
        return pods.stream()
                .filter(counted.and(other -> other.inGroup()
                        || isUnder.computeIfAbsent(other.like().queue(), name -> queues.isUnder(name, queue))))
                .mapToDouble(other -> other.count()
                        * other.like().gpus().stream()
                                .mapToDouble(gpu -> charge(other.like().demand(), gpu, resource))
                                .sum())
                .sum();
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
