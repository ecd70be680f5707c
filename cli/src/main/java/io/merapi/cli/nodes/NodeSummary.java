package io.merapi.cli.nodes;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The resource usage of one node, in total and by queue. The components are the fields of the JSON output.
 *
 * @param pool its node group
 * @param gpuKinds the names of its GpuKinds, or the vendor's resource name for GPUs that match none
 * @param gauges the usage of its CPU, memory and GPUs
 * @param tenants the same three amounts by queue, under an empty name for pods that are in no queue
 */
public record NodeSummary(
        String name,
        String pool,
        String arch,
        String gpuKinds,
        boolean inService,
        List<ResourceUtilization> gauges,
        Map<String, List<Long>> tenants) {
    /** The nodes that have the same node group, architecture and kinds of GPU, with their total usage. */
    public record NodeGroupSummary(
            String pool, String arch, String gpuKinds, List<ResourceUtilization> gauges, List<NodeSummary> nodes) {}

    public static List<NodeGroupSummary> pools(ClusterSnapshot cluster) {
        Map<String, GpuKindSpec> kinds = new TreeMap<>();
        cluster.all(GpuKind.class)
                .forEach(kind -> kind.decode(GpuKind.class)
                        .map(GpuKind::getSpec)
                        .ifPresent(spec -> kinds.put(kind.name(), spec)));
        Map<String, List<PodFacts>> pods = cluster.facts(Pod.class, PodFacts.class)
                .filter(pod -> !pod.isFinished())
                .collect(Collectors.groupingBy(PodFacts::node));
        Map<String, List<NodeSummary>> pools = cluster.facts(Node.class, NodeFacts.class)
                .sorted(Comparator.comparing(NodeFacts::name))
                .map(node -> of(cluster, node, kinds, pods.getOrDefault(node.name(), List.of())))
                .collect(Collectors.groupingBy(
                        node -> String.join(" ", node.pool, node.arch, node.gpuKinds),
                        TreeMap::new,
                        Collectors.toList()));
        return pools.values().stream()
                .map(nodes -> new NodeGroupSummary(
                        nodes.getFirst().pool,
                        nodes.getFirst().arch,
                        nodes.getFirst().gpuKinds,
                        gauges(
                                index -> nodes.stream()
                                        .mapToLong(
                                                node -> node.gauges.get(index).used())
                                        .sum(),
                                index -> nodes.stream()
                                        .mapToLong(
                                                node -> node.gauges.get(index).of())
                                        .sum()),
                        nodes))
                .toList();
    }

    private static NodeSummary of(
            ClusterSnapshot cluster, NodeFacts node, Map<String, GpuKindSpec> kinds, List<PodFacts> pods) {
        List<NodeGpuResource> offers = NodeGpuResource.of(node.labels(), node.allocatable(), kinds);
        Function<Map<String, Long>, List<Long>> gaugeAmounts = amounts -> List.of(
                amounts.getOrDefault(Quantities.CPU, 0L),
                amounts.getOrDefault(Quantities.MEMORY, 0L),
                offers.stream()
                        .mapToLong(offer -> offer.fractionOf(amounts.getOrDefault(offer.resource(), 0L) * 1_000))
                        .sum());
        Map<String, List<Long>> tenants = new TreeMap<>();
        for (PodFacts pod : pods) {
            String queue = cluster.find(
                            PodGroup.class, StoredObject.key(pod.ref().namespace(), pod.group()))
                    .map(group -> WireValues.textOr(group.text("/spec/queue"), Keys.DEFAULT_QUEUE))
                    .orElse("");
            tenants.merge(
                    queue,
                    gaugeAmounts.apply(pod.requirements().requests()),
                    (a, b) -> IntStream.range(0, a.size())
                            .mapToObj(index -> a.get(index) + b.get(index))
                            .toList());
        }
        return new NodeSummary(
                node.name(),
                node.labels().getOrDefault(Keys.NODE_GROUP, ""),
                node.labels().getOrDefault("kubernetes.io/arch", ""),
                offers.stream()
                        .map(offer -> WireValues.textOr(offer.kind(), offer.resource()))
                        .collect(Collectors.joining(",")),
                !node.taints().contains(NodeTaint.CORDONED) && !node.taints().contains(NodeTaint.NOT_READY),
                gauges(
                        index -> tenants.values().stream()
                                .mapToLong(use -> use.get(index))
                                .sum(),
                        gaugeAmounts.apply(node.allocatable())::get),
                tenants);
    }

    private static List<ResourceUtilization> gauges(IntToLongFunction used, IntToLongFunction of) {
        return IntStream.range(0, ResourceUtilization.RESOURCES.size())
                .mapToObj(index -> ResourceUtilization.of(
                        ResourceUtilization.RESOURCES.get(index), used.applyAsLong(index), of.applyAsLong(index)))
                .toList();
    }
}
