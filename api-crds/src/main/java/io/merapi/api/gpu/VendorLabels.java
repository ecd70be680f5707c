package io.merapi.api.gpu;

import io.merapi.api.Names;
import io.merapi.api.resources.Quantities;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a node's GPU memory and sharing from the labels that the vendors' device plugins set. */
public final class VendorLabels {
    private static final String NVIDIA = "nvidia.com/gpu";
    private static final String NVIDIA_SHARED = "nvidia.com/gpu.shared";
    private static final Set<String> INTEL = Set.of("gpu.intel.com/i915", "gpu.intel.com/xe");
    private static final int MAX_SHARED_BY = 1000;

    private VendorLabels() {}

    /** Whether the resource is known as a GPU without any kind naming it. */
    public static boolean isGpu(String resource) {
        return (resource.endsWith("/gpu") && !Quantities.countsGpus(resource))
                || resource.equals(NVIDIA_SHARED)
                || INTEL.contains(resource);
    }

    /** The bytes of one device, or 0 if no label gives them. */
    static long memory(String resource, Map<String, String> labels) {
        if (resource.equals(NVIDIA) || resource.equals(NVIDIA_SHARED)) {
            return count(labels.get("nvidia.com/gpu.memory")) << 20;
        }
        if (resource.equals("amd.com/gpu")) {
            // In this label G means 2^30 bytes.
            String vram = labels.getOrDefault("amd.com/gpu.vram", labels.getOrDefault("beta.amd.com/gpu.vram", ""));
            return vram.endsWith("G") ? count(vram.substring(0, vram.length() - 1)) << 30 : 0;
        }
        return 0;
    }

    /** How many units of the resource are one device. */
    static int sharedBy(String resource, Map<String, String> labels, Map<String, Long> allocatable) {
        long sharedBy = 1;
        if (resource.equals(NVIDIA_SHARED)
                || (resource.equals(NVIDIA) && allocatable.getOrDefault(NVIDIA_SHARED, 0L) == 0)) {
            sharedBy = count(labels.get("nvidia.com/gpu.replicas"));
        } else if (INTEL.contains(resource)) {
            long devices = labels.entrySet().stream()
                    .filter(label -> label.getKey().startsWith("gpu.intel.com/device-id.")
                            && label.getKey().endsWith(".count"))
                    .mapToLong(label -> count(label.getValue()))
                    .sum();
            long units = INTEL.stream()
                    .mapToLong(driver -> allocatable.getOrDefault(driver, 0L))
                    .sum();
            sharedBy = devices == 0 ? 1 : Math.ceilDiv(units, devices);
        }
        return Math.clamp(sharedBy, 1, MAX_SHARED_BY);
    }

    private static long count(@Nullable String label) {
        return label == null ? 0 : Math.max(0, Names.parseCanonicalInt(label));
    }
}
