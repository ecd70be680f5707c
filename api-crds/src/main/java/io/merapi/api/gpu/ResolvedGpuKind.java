package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.resources.Quantities;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A kind, with what its nodes add to its spec.
 *
 * @param memory what a pod can count on for each GPU, in bytes, or 0 if that is not known
 */
public record ResolvedGpuKind(String name, GpuKindSpec spec, long memory, boolean shared) {

    /** Nodes whose labels disagree are taken at their worst. Pods that share a device can each count on an equal part of it. */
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
