package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * One of a node's allocatable resources that counts GPUs, such as nvidia.com/gpu.
 *
 * @param kind the name of its GpuKind, or empty if none matches
 * @param sharedBy how many units of the resource are one device
 * @param memory the bytes of one device, or 0 if that is unknown or no GpuKind matches
 */
public record NodeGpuResource(String resource, String kind, int sharedBy, long memory) {
    private static final Comparator<Map.Entry<String, GpuKindSpec>> MOST_SPECIFIC_FIRST =
            Comparator.<Map.Entry<String, GpuKindSpec>>comparingInt(
                            kind -> -kind.getValue().nodeSelector().size())
                    .thenComparing(Map.Entry::getKey);

    /**
     * If several GpuKinds match one resource of the node, the one with the most selector labels wins, then the first by
     * name.
     */
    public static List<NodeGpuResource> of(
            Map<String, String> labels, Map<String, Long> allocatable, Map<String, GpuKindSpec> kinds) {
        List<NodeGpuResource> gpuResources = new ArrayList<>(0);
        allocatable.forEach((resource, amount) -> {
            if (amount <= 0 || !resource.contains("/")) {
                return;
            }
            Map.Entry<String, GpuKindSpec> kind = kinds.entrySet().stream()
                    .filter(each -> each.getValue().resourceName().equals(resource)
                            && labels.entrySet()
                                    .containsAll(each.getValue().nodeSelector().entrySet()))
                    .min(MOST_SPECIFIC_FIRST)
                    .orElse(null);
            int sharedBy = VendorLabels.sharedBy(resource, labels, allocatable);
            if (kind != null) {
                GpuKindSpec spec = kind.getValue();
                gpuResources.add(new NodeGpuResource(
                        resource,
                        kind.getKey(),
                        Math.max(1, requireNonNullElse(spec.sharedBy(), sharedBy)),
                        spec.declaredMemoryBytes() > 0
                                ? spec.declaredMemoryBytes()
                                : VendorLabels.memory(resource, labels)));
            } else if (VendorLabels.isGpu(resource)) {
                gpuResources.add(new NodeGpuResource(resource, "", sharedBy, 0));
            }
        });
        gpuResources.sort(Comparator.comparing(NodeGpuResource::resource));
        return List.copyOf(gpuResources);
    }
}
