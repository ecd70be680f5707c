package io.merapi.cli.doctor;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.scheduler.facts.NodeFacts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The doctor's check that each GpuKind agrees with its nodes. A kind repeats settings of the firmware, the device
 * plugin and the container runtime, and nothing else notices when they differ.
 */
final class GpuKindCheck {
    private record Mismatch(String detail, String remedy) {}

    private final Map<String, GpuKindSpec> kinds = new TreeMap<>();
    private final List<NodeFacts> nodes;
    private final Predicate<String> runtimeClassExists;

    /** @param cluster has at least the nodes and the GpuKinds */
    GpuKindCheck(ClusterSnapshot cluster, Predicate<String> runtimeClassExists) {
        cluster.all(GpuKind.class)
                .forEach(kind -> kind.decode(GpuKind.class)
                        .map(GpuKind::getSpec)
                        .ifPresent(spec -> kinds.put(kind.name(), spec)));
        this.nodes = cluster.facts(Node.class, NodeFacts.class)
                .sorted(Comparator.comparing(NodeFacts::name))
                .toList();
        this.runtimeClassExists = runtimeClassExists;
    }

    Finding check(String component) {
        // One node stands for all that have the same mismatch, so that the finding stays short.
        Map<String, String> detailsByRemedy = new LinkedHashMap<>();
        Stream.concat(
                        kinds.entrySet().stream().flatMap(kind -> checkRuntimeClass(kind.getKey(), kind.getValue())),
                        nodes.stream().flatMap(this::checkNode))
                .forEach(mismatch -> detailsByRemedy.putIfAbsent(mismatch.remedy(), mismatch.detail()));
        if (detailsByRemedy.isEmpty()) {
            return new Finding(
                    component,
                    Health.OK,
                    kinds.isEmpty()
                            ? "none is declared, so all are derived from the nodes"
                            : "each agrees with its nodes",
                    "");
        }
        return new Finding(
                component,
                Health.WARNING,
                String.join("; ", detailsByRemedy.values()),
                String.join("; ", detailsByRemedy.keySet()));
    }

    private Stream<Mismatch> checkRuntimeClass(String kind, GpuKindSpec spec) {
        String runtimeClass = WireValues.textOr(spec.runtimeClassName(), "");
        if (runtimeClass.isEmpty() || runtimeClassExists.test(runtimeClass)) {
            return Stream.empty();
        }
        return Stream.of(new Mismatch(
                kind + " names the RuntimeClass " + WireValues.quote(runtimeClass)
                        + ", which does not exist, so its pods are refused",
                "create that RuntimeClass, or remove runtimeClassName from " + kind));
    }

    private Stream<Mismatch> checkNode(NodeFacts node) {
        var mismatches = new ArrayList<Mismatch>();
        for (NodeGpuResource gpu : NodeGpuResource.of(node.labels(), node.allocatable(), kinds)) {
            GpuKindSpec spec = kinds.get(gpu.kind());
            if (spec == null) {
                continue;
            }
            long units = node.allocatable().getOrDefault(gpu.resource(), 0L);
            Integer sharedBy = spec.sharedBy();
            if (sharedBy != null && sharedBy > 1 && units % sharedBy != 0) {
                mismatches.add(new Mismatch(
                        "%s is shared by %d, but node %s offers %d %s"
                                .formatted(gpu.kind(), sharedBy, node.name(), units, gpu.resource()),
                        "have the device plugin offer each GPU of %s %d times, or correct sharedBy"
                                .formatted(gpu.kind(), sharedBy)));
            }
            long nodeMemory = node.allocatable().getOrDefault(Quantities.MEMORY, 0L);
            if (spec.unifiedMemory() && gpu.memory() > nodeMemory) {
                mismatches.add(new Mismatch(
                        "%s has %s of unified memory, but node %s has only %s in all"
                                .formatted(gpu.kind(), mebibytes(gpu.memory()), node.name(), mebibytes(nodeMemory)),
                        "if the memory of " + gpu.kind() + " is a firmware carve-out, set unifiedMemory to false;"
                                + " if not, lower the kind's memory"));
            }
        }
        return mismatches.stream();
    }

    private static String mebibytes(long bytes) {
        return Quantities.format(Quantities.MEMORY, bytes >> 20 << 20);
    }
}
