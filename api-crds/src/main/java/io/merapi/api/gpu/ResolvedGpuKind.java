package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.resources.Quantities;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A GpuKind, with the memory and sharing that its nodes' labels report.
 *
 * @param memory the bytes of one whole device, or 0 if unknown
 * @param sharedBy how many units of the resource are one device
 */
public record ResolvedGpuKind(String name, GpuKindSpec spec, long memory, int sharedBy) {

    /** If nodes disagree, the least memory and the most sharing count. */
    public static ResolvedGpuKind of(String name, GpuKindSpec spec, Collection<NodeGpuResource> gpuResources) {
        List<NodeGpuResource> own = gpuResources.stream()
                .filter(gpuResource -> gpuResource.kind().equals(name))
                .toList();
        int sharedBy = own.stream()
                .mapToInt(NodeGpuResource::sharedBy)
                .max()
                .orElse(Math.max(1, requireNonNullElse(spec.sharedBy(), 1)));
        long memory = own.stream()
                .mapToLong(NodeGpuResource::memory)
                .filter(bytes -> bytes > 0)
                .min()
                .orElse(spec.declaredMemoryBytes());
        return new ResolvedGpuKind(name, spec, memory, sharedBy);
    }

    public boolean shared() {
        return sharedBy > 1;
    }

    /**
     * Changes when a waiting pod must be made again: when the spec is edited, and when the nodes change the size or
     * sharing of a shared device, on which the pod's budget depends.
     */
    public String revision() {
        boolean asDeclared = memory == spec.declaredMemoryBytes() && Objects.equals(spec.sharedBy(), sharedBy);
        return !shared() || asDeclared ? spec.revision() : spec.revision() + "-" + memory + "-" + sharedBy;
    }

    /** Such as "8Gi", to the MiB below. Null if it is not known. */
    public @Nullable String memoryText() {
        return memory == 0 ? null : Quantities.format(Quantities.MEMORY, memory >> 20 << 20);
    }
}
