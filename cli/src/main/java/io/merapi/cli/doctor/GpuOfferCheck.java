package io.merapi.cli.doctor;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Keys;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.vgpu.VgpuNode;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.status.GpuUsage;
import io.merapi.scheduler.status.UsageSnapshot;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The doctor's check that the nodes' GPUs are offered in a way that the scheduler can use. It also lists them. */
record GpuOfferCheck(ClusterSnapshot cluster) {
    private static final int MAX_KINDS_LISTED = 8;

    /** The prefixes of labels that the vendors' tools set on a node that has a GPU, whether or not a plugin offers it. */
    private static final List<String> GPU_LABELS =
            List.of("nvidia.com/gpu.product", "amd.com/gpu.device-id", "gpu.intel.com/device-id.");

    private record Problem(String node, String detail, String remedy) {}

    Finding check(String component) {
        UsageSnapshot usage = cluster.usage();
        Map<String, List<Problem>> byDetail = cluster.facts(Node.class, NodeFacts.class)
                .filter(node -> node.taints().stream().noneMatch(NodeTaint::meansOutOfService))
                .sorted(Comparator.comparing(NodeFacts::name))
                .flatMap(node ->
                        Stream.ofNullable(usage.nodes().get(node.name())).flatMap(own -> problems(node, own.gpus())))
                .collect(Collectors.groupingBy(Problem::detail, LinkedHashMap::new, Collectors.toList()));
        if (byDetail.isEmpty()) {
            return new Finding(component, Health.OK, inventory(usage), "");
        }
        return new Finding(
                component,
                Health.WARNING,
                byDetail.values().stream()
                        .map(same -> "nodes " + same.getFirst().detail() + ": "
                                + same.getFirst().node()
                                + (same.size() > 1 ? " and " + (same.size() - 1) + " more" : ""))
                        .collect(Collectors.joining("; ")),
                byDetail.values().stream()
                        .map(same -> same.getFirst().remedy())
                        .distinct()
                        .collect(Collectors.joining("; ")));
    }

    private Stream<Problem> problems(NodeFacts node, List<GpuUsage> gpus) {
        VgpuResources names = cluster.schedulerSettings().vgpuResources();
        boolean hasVgpus =
                !node.vgpu().equals(VgpuNode.NONE) || node.allocatable().getOrDefault(names.number(), 0L) > 0;
        String unusable = hasVgpus ? node.vgpu().unusableReason(node.allocatable(), names) : null;
        if (unusable != null) {
            return Stream.of(
                    new Problem(node.name(), unusable, "check the log and the settings of the vGPU device plugin"));
        }
        if (gpus.isEmpty()
                && node.labels().keySet().stream()
                        .anyMatch(key -> GPU_LABELS.stream().anyMatch(key::startsWith))) {
            return Stream.of(
                    new Problem(
                            node.name(),
                            "have a GPU's labels, and offer no GPU",
                            "check that a device plugin or a DRA driver runs there, and declare a GpuKind for a generic plugin's resource"));
        }
        return gpus.stream()
                .filter(gpu -> gpu.slots().of() > 0 && gpu.deviceMemory() == 0)
                .map(gpu -> new Problem(
                        node.name(),
                        "share cards of " + gpu.kind() + " whose memory is not known, so no pod can book "
                                + Keys.GPU_MEMORY + " there",
                        "set memory in a GpuKind for those nodes"));
    }

    /** Such as "8 nvidia-a100-80gb, 1 arc". */
    private String inventory(UsageSnapshot usage) {
        Map<String, Long> byKind = usage.nodes().values().stream()
                .flatMap(node -> node.gpus().stream())
                .collect(Collectors.toMap(GpuUsage::kind, gpu -> gpu.gpus().of(), ResourceVector::sum, TreeMap::new));
        return byKind.isEmpty()
                ? "the nodes offer none"
                : byKind.entrySet().stream()
                                .limit(MAX_KINDS_LISTED)
                                .map(kind -> ResourceUtilization.rounded(
                                                Keys.ANY_GPU,
                                                Math.ceilDiv(kind.getValue(), ResourceIndex.ONE_GPU / 1000))
                                        + " " + kind.getKey())
                                .collect(Collectors.joining(", "))
                        + (byKind.size() > MAX_KINDS_LISTED ? ", and more" : "");
    }
}
