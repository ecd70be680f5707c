package io.merapi.api.placement;

import io.merapi.api.WireValues;
import io.merapi.api.gpu.NodeGpuResource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The GpuKind and CPU architectures that a pod needs. They come from its job and queue, and not from the pod's spec.
 *
 * @param gpuKind empty if the pod needs no particular kind
 * @param architectures empty for any
 */
public record HardwareRequirement(String gpuKind, List<String> architectures) {
    public static final HardwareRequirement ANY = new HardwareRequirement("", List.of());

    public boolean isMetBy(String architecture, List<NodeGpuResource> gpus) {
        return hasGpuKind(gpus) && (architectures.isEmpty() || architectures.contains(architecture));
    }

    /** Why such nodes do not meet the requirement, worded to follow "nodes". Null if they do. */
    public @Nullable String mismatchReason(String architecture, List<NodeGpuResource> gpus) {
        if (isMetBy(architecture, gpus)) {
            return null;
        }
        return hasGpuKind(gpus)
                ? "are not of the architecture " + WireValues.truncate(String.join(" or ", architectures), 100)
                : "have no GPU of kind " + WireValues.quote(gpuKind);
    }

    private boolean hasGpuKind(List<NodeGpuResource> gpus) {
        return gpuKind.isEmpty() || gpus.stream().anyMatch(gpu -> gpu.kind().equals(gpuKind));
    }
}
