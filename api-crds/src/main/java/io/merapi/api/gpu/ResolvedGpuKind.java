package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.resources.Quantities;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A GpuKind, with the memory and sharing that its nodes' labels report.
 *
 * @param memory the bytes that a pod is sure to get for each GPU, or 0 if unknown
 */
public record ResolvedGpuKind(String name, GpuKindSpec spec, long memory, boolean shared) {

    /**
     * If nodes disagree, the least memory and the most sharing count. Pods that share a device each get an equal part.
     */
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
        return new ResolvedGpuKind(name, spec, memory / sharedBy, sharedBy > 1);
    }

    /** Such as "8Gi", to the MiB below. Null if it is not known. */
    public @Nullable String memoryText() {
        return memory == 0 ? null : Quantities.format(Quantities.MEMORY, memory >> 20 << 20);
    }
}
