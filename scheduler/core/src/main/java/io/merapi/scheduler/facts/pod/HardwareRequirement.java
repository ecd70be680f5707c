package io.merapi.scheduler.facts.pod;

import io.merapi.api.WireValues;
import io.merapi.api.gpu.NodeGpuResource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs of a node beyond what its spec says.
 *
 * @param gpuKind empty for any, or none
 * @param architectures those of its gang; empty for any
 */
public record HardwareRequirement(String gpuKind, List<String> architectures) {
    public static final HardwareRequirement ANY = new HardwareRequirement("", List.of());

    /** What is wrong with such nodes, worded to follow "nodes", or null. */
    public @Nullable String mismatchReason(String architecture, List<NodeGpuResource> gpus) {
        if (!gpuKind.isEmpty() && gpus.stream().noneMatch(offer -> offer.kind().equals(gpuKind))) {
            return "have no GPU of kind " + WireValues.quote(gpuKind);
        }
        return architectures.isEmpty() || architectures.contains(architecture)
                ? null
                : "are not of the architecture " + WireValues.truncate(String.join(" or ", architectures), 100);
    }
}
