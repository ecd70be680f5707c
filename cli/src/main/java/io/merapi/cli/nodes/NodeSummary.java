package io.merapi.cli.nodes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.status.GpuUsage;
import io.merapi.scheduler.status.UsageSnapshot;
import io.merapi.scheduler.status.UsageSnapshot.NodeUsage;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The resource usage of one node, in total and by queue. The components are the fields of the JSON output.
 *
 * @param pool its node group
 * @param gpuKinds the names of its GpuKinds, or the vendor's resource name for GPUs that have none
 * @param gauges the usage of its CPU, memory and GPUs
 * @param gpus its GPUs by kind and form, and its vGPU cards one by one
 * @param devices the usage of its DRA devices, by {@code deviceclass/CLASS} and by each of their capacities
 * @param tenants the three amounts of {@code gauges} by queue, under an empty name for pods that are in no queue
 */
public record NodeSummary(
        String name,
        String pool,
        String arch,
        String gpuKinds,
        boolean inService,
        List<ResourceUtilization> gauges,
        List<GpuSummary> gpus,
        List<ResourceUtilization> devices,
        Map<String, List<Long>> tenants) {
    /** The nodes that have the same node group, architecture and kinds of GPU, with their total usage. */
    public record NodeGroupSummary(
            String pool,
            String arch,
            String gpuKinds,
            List<ResourceUtilization> gauges,
            List<GpuSummary> gpus,
            List<ResourceUtilization> devices,
            List<NodeSummary> nodes) {}

    public static List<NodeGroupSummary> pools(ClusterSnapshot cluster) {
        return pools(cluster, cluster.usage());
    }

    public static List<NodeGroupSummary> pools(ClusterSnapshot cluster, UsageSnapshot usage) {
        Map<String, List<NodeSummary>> pools = cluster.facts(Node.class, NodeFacts.class)
                .sorted(Comparator.comparing(NodeFacts::name))
                .flatMap(node ->
                        Stream.ofNullable(usage.nodes().get(node.name())).map(own -> of(node, own)))
                .collect(Collectors.groupingBy(
                        node -> String.join(" ", node.pool, node.arch, node.gpuKinds),
                        TreeMap::new,
                        Collectors.toList()));
        return pools.values().stream()
                .map(nodes -> new NodeGroupSummary(
                        nodes.getFirst().pool,
                        nodes.getFirst().arch,
                        nodes.getFirst().gpuKinds,
                        ResourceUtilization.sums(nodes.stream().flatMap(node -> node.gauges.stream())),
                        GpuSummary.sums(nodes.stream().flatMap(node -> usageOf(node, usage).gpus().stream())),
                        ResourceUtilization.sums(nodes.stream().flatMap(node -> node.devices.stream())),
                        nodes))
                .toList();
    }

    private static NodeUsage usageOf(NodeSummary node, UsageSnapshot usage) {
        return requireNonNull(usage.nodes().get(node.name));
    }

    private static NodeSummary of(NodeFacts node, NodeUsage usage) {
        Map<String, List<Long>> tenants = new TreeMap<>();
        usage.byQueue()
                .forEach((queue, used) -> tenants.put(
                        queue,
                        ResourceUtilization.RESOURCES.stream()
                                .map(resource -> used.getOrDefault(resource, 0L))
                                .toList()));
        return new NodeSummary(
                node.name(),
                node.labels().getOrDefault(Keys.NODE_GROUP, ""),
                node.labels().getOrDefault("kubernetes.io/arch", ""),
                usage.gpus().stream().map(GpuUsage::kind).distinct().collect(Collectors.joining(",")),
                !node.taints().contains(NodeTaint.CORDONED) && !node.taints().contains(NodeTaint.NOT_READY),
                ResourceUtilization.RESOURCES.stream()
                        .map(resource -> gauge(resource, usage))
                        .toList(),
                usage.gpus().stream().map(GpuSummary::of).toList(),
                usage.allocatable().keySet().stream()
                        .filter(DeviceResources::isDevice)
                        .flatMap(resource -> deviceGauge(resource, usage).stream())
                        .toList(),
                tenants);
    }

    private static ResourceUtilization gauge(String resource, NodeUsage usage) {
        return ResourceUtilization.of(
                resource,
                usage.used().getOrDefault(resource, 0L),
                usage.allocatable().getOrDefault(resource, 0L));
    }

    /** Devices that allow several allocations have no limit on their number, so only their capacities are shown. */
    private static Optional<ResourceUtilization> deviceGauge(String resource, NodeUsage usage) {
        ResourceUtilization gauge = gauge(resource, usage);
        long published = Quantities.amount(
                resource,
                new Quantity(usage.devices()
                        .getOrDefault(DeviceResources.classOf(resource), 0)
                        .toString()));
        return DeviceResources.isCount(resource) && gauge.of() > published ? Optional.empty() : Optional.of(gauge);
    }
}
