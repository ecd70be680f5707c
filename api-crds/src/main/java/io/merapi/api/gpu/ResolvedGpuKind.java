package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A declared or derived kind of GPU, with the memory and sharing that its nodes' labels report.
 *
 * @param memory the bytes of one whole device, or 0 if unknown
 * @param sharedBy how many units of the resource are one device
 * @param equalParts whether the device is shared in a way that limits each pod to an equal part of its memory
 * @param partitioned whether a device is a partition of a card
 */
public record ResolvedGpuKind(
        String name, GpuKindSpec spec, long memory, int sharedBy, boolean equalParts, boolean partitioned) {

    /** If nodes disagree, the least memory and the most sharing count. */
    static ResolvedGpuKind of(String name, GpuKindSpec spec, List<NodeGpuResource> own) {
        int sharedBy = own.stream()
                .mapToInt(NodeGpuResource::sharedBy)
                .max()
                .orElse(Math.max(1, requireNonNullElse(spec.sharedBy(), 1)));
        long memory = own.stream()
                .mapToLong(NodeGpuResource::memory)
                .filter(bytes -> bytes > 0)
                .min()
                .orElse(spec.declaredMemoryBytes());
        return new ResolvedGpuKind(
                name,
                spec,
                memory,
                sharedBy,
                own.stream().anyMatch(NodeGpuResource::equalParts),
                own.stream().anyMatch(gpu -> !gpu.partition().isWhole()));
    }

    /** The most bytes that one pod can have of a device, or 0 if unknown. */
    public long memoryForOnePod() {
        return equalParts ? memory / sharedBy : memory;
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
        return !shared() || (asDeclared && !equalParts)
                ? spec.revision()
                : spec.revision() + "-" + memoryForOnePod() + "-" + sharedBy;
    }

    /** Such as "8Gi", to the MiB below. Null if it is not known. */
    public @Nullable String memoryText() {
        return memory == 0 ? null : Quantities.format(Quantities.MEMORY, memory >> 20 << 20);
    }
}
