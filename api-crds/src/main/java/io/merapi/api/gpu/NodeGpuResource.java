package io.merapi.api.gpu;

import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One of a node's allocatable resources that counts GPUs, such as nvidia.com/gpu. A device is a card, or a partition of
 * one.
 *
 * @param kind the name of its declared or derived kind, or empty if it has neither
 * @param sharedBy how many units of the resource are one device
 * @param memory the bytes of one device, or 0 if that is unknown
 * @param equalParts whether the device is shared in a way that limits each pod to an equal part of its memory
 */
public record NodeGpuResource(
        String resource, String kind, int sharedBy, long memory, GpuPartition partition, boolean equalParts) {
    private static final Comparator<Map.Entry<String, GpuKindSpec>> MOST_SPECIFIC_FIRST =
            Comparator.<Map.Entry<String, GpuKindSpec>>comparingInt(
                            kind -> -kind.getValue().nodeSelector().size())
                    .thenComparing(Map.Entry::getKey);

    /** For cards that are not partitioned, and whose memory pods may divide as they like. */
    public NodeGpuResource(String resource, String kind, int sharedBy, long memory) {
        this(resource, kind, sharedBy, memory, GpuPartition.WHOLE, false);
    }

    /**
     * The GPU resources of which the node offers any units.
     *
     * @param kinds the specs of the GpuKind objects, by name
     */
    public static List<NodeGpuResource> of(
            Map<String, String> labels, Map<String, Long> allocatable, Map<String, GpuKindSpec> kinds) {
        List<NodeGpuResource> gpuResources = new ArrayList<>(0);
        allocatable.forEach((resource, amount) -> {
            NodeGpuResource gpu = amount > 0 ? of(resource, labels, allocatable, kinds) : null;
            if (gpu != null) {
                gpuResources.add(gpu);
            }
        });
        gpuResources.sort(Comparator.comparing(NodeGpuResource::resource));
        return List.copyOf(gpuResources);
    }

    /**
     * Null if the resource is no GPU. If several GpuKinds match it, the one with the most selector labels wins, then
     * the first by name. If none does, its kind is derived.
     */
    static @Nullable NodeGpuResource of(
            String resource,
            Map<String, String> labels,
            Map<String, Long> allocatable,
            Map<String, GpuKindSpec> kinds) {
        if (!resource.contains("/")) {
            return null;
        }
        Map.Entry<String, GpuKindSpec> kind = kinds.entrySet().stream()
                .filter(each -> each.getValue().resourceName().equals(resource)
                        && labels.entrySet()
                                .containsAll(each.getValue().nodeSelector().entrySet()))
                .min(MOST_SPECIFIC_FIRST)
                .orElse(null);
        if (kind == null && !VendorLabels.isGpu(resource)) {
            return null;
        }
        boolean knownVendor = VendorLabels.isOfKnownVendor(resource);
        String vendor = knownVendor
                ? GpuKindSpec.vendorOf(resource)
                : kind == null ? "" : WireValues.textOr(kind.getValue().declaredVendor(), "");
        long units = allocatable.getOrDefault(resource, 0L);
        GpuPartition partition = GpuPartition.of(resource, labels);
        int sharedBy = VendorLabels.sharedBy(vendor, resource, labels, allocatable);
        var labelled = new NodeGpuResource(
                resource,
                "",
                sharedBy,
                partition.ownMemory(VendorLabels.memory(vendor, resource, units, labels)),
                partition,
                sharedBy > 1 && VendorLabels.usesMps(resource, labels));
        if (kind != null) {
            return labelled.asDeclared(kind.getKey(), kind.getValue(), units);
        }
        return knownVendor ? labelled.named(DerivedGpuKinds.name(labelled, labels, kinds.keySet())) : labelled;
    }

    private NodeGpuResource named(String name) {
        return new NodeGpuResource(resource, name, sharedBy, memory, partition, equalParts);
    }

    /** What a GpuKind states overrides the labels. */
    private NodeGpuResource asDeclared(String name, GpuKindSpec spec, long units) {
        long declaredMemory = spec.declaredMemoryBytes();
        Integer unitsPerCard = spec.sharedBy();
        if (unitsPerCard != null && unitsPerCard > sharedBy && !partition.isWhole()) {
            // The spec describes the card. No spec can make pods share a partition that the plugin does not.
            return new NodeGpuResource(
                    resource,
                    name,
                    sharedBy,
                    declaredMemory > 0 ? declaredMemory / unitsPerCard * sharedBy : memory,
                    new GpuPartition(partition.profile(), sharedBy, unitsPerCard),
                    equalParts);
        }
        // A node that offers fewer units than the spec says still has a whole card.
        int stated = unitsPerCard == null ? sharedBy : (int) Math.min(unitsPerCard, units > 0 ? units : unitsPerCard);
        return new NodeGpuResource(
                resource,
                name,
                Math.max(1, stated),
                declaredMemory > 0 ? declaredMemory : memory,
                partition,
                equalParts);
    }

    /** What one unit of the resource counts as, if a whole card counts as {@code wholeGpu}. */
    public long fractionOf(long wholeGpu) {
        return wholeGpu * partition.slices() / partition.slicesPerGpu() / sharedBy;
    }
}
