package io.merapi.api.gpu;

import io.merapi.api.Names;
import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a node's GPU memory and sharing from the labels that the vendors' device plugins and the clouds set. */
public final class VendorLabels {
    static final String NVIDIA = "nvidia.com/gpu";
    static final String NVIDIA_PRODUCT = "nvidia.com/gpu.product";
    static final String AMD = "amd.com/gpu";
    static final String INTEL_DEVICE_ID = "gpu.intel.com/device-id.";
    static final String GKE_ACCELERATOR = "cloud.google.com/gke-accelerator";

    /** Karpenter's and EKS Auto Mode's. Each is followed by "name" or "memory". */
    static final List<String> EKS_PREFIXES =
            List.of("karpenter.k8s.aws/instance-gpu-", "eks.amazonaws.com/instance-gpu-");

    /** NVIDIA's device plugin can add this to the name of a resource that it offers as replicas. */
    private static final String SHARED_SUFFIX = ".shared";

    private static final String AMD_VRAM_COUNT = "amd.com/gpu.vram.";
    private static final Set<String> INTEL = Set.of("gpu.intel.com/i915", "gpu.intel.com/xe");
    private static final int MAX_SHARED_BY = 1000;

    private VendorLabels() {}

    /** Whether the resource is known as a GPU without any kind naming it. */
    public static boolean isGpu(String resource) {
        return (resource.endsWith("/gpu") && !Quantities.countsGpus(resource)) || isOfKnownVendor(resource);
    }

    /** Whether it is a GPU of NVIDIA, AMD or Intel, whose labels are known. */
    static boolean isOfKnownVendor(String resource) {
        return withoutSharedSuffix(resource).equals(NVIDIA)
                || resource.equals(AMD)
                || INTEL.contains(resource)
                || GpuPartition.isNamedBy(resource);
    }

    static String withoutSharedSuffix(String resource) {
        return resource.endsWith(SHARED_SUFFIX)
                ? resource.substring(0, resource.length() - SHARED_SUFFIX.length())
                : resource;
    }

    /**
     * The bytes of one device or partition, or 0 if no label gives them.
     *
     * @param vendor whose labels to read
     * @param units how many of the resource the node offers
     */
    static long memory(String vendor, String resource, long units, Map<String, String> labels) {
        return switch (vendor) {
            case "nvidia" -> nvidiaMemory(resource, labels);
            case "amd" -> amdMemory(GpuPartition.isNamedBy(resource) ? units : 0, labels);
            default -> 0;
        };
    }

    private static long nvidiaMemory(String resource, Map<String, String> labels) {
        if (GpuPartition.isNamedBy(resource)) {
            return count(labels.get(withoutSharedSuffix(resource) + ".memory")) << 20;
        }
        long discovered = count(labels.get(NVIDIA + ".memory")) << 20;
        return discovered > 0 ? discovered : eksMemory(labels);
    }

    static long eksMemory(Map<String, String> labels) {
        return EKS_PREFIXES.stream()
                .mapToLong(prefix -> count(labels.get(prefix + "memory")) << 20)
                .max()
                .orElse(0);
    }

    /**
     * A node with devices of several sizes has a label for each size, whose value is their number. A resource that is
     * named for a partition has the size with its own number. Otherwise the smallest size is all that is certain.
     */
    private static long amdMemory(long partitions, Map<String, String> labels) {
        String vram = amdLabel("vram", labels);
        if (!vram.isEmpty()) {
            return amdSize(vram);
        }
        List<Map.Entry<String, String>> sizes = labels.entrySet().stream()
                .filter(label -> label.getKey().startsWith(AMD_VRAM_COUNT))
                .toList();
        boolean anyMatches = sizes.stream().anyMatch(size -> count(size.getValue()) == partitions);
        return sizes.stream()
                .filter(size -> !anyMatches || count(size.getValue()) == partitions)
                .mapToLong(size -> amdSize(size.getKey().substring(AMD_VRAM_COUNT.length())))
                .min()
                .orElse(0);
    }

    /** In AMD's labels G means 2^30 bytes. */
    private static long amdSize(String text) {
        return text.endsWith("G") ? count(text.substring(0, text.length() - 1)) << 30 : 0;
    }

    /** Empty if the node has it under neither of the two prefixes of AMD's labeller. */
    static String amdLabel(String name, Map<String, String> labels) {
        return labels.getOrDefault(AMD + "." + name, labels.getOrDefault("beta." + AMD + "." + name, ""));
    }

    /** How many units of the resource are one device or partition. */
    static int sharedBy(String vendor, String resource, Map<String, String> labels, Map<String, Long> allocatable) {
        long sharedBy = 1;
        if (INTEL.contains(resource)) {
            long devices = sum(INTEL_DEVICE_ID, ".count", labels);
            long units = INTEL.stream()
                    .mapToLong(driver -> allocatable.getOrDefault(driver, 0L))
                    .sum();
            sharedBy = devices == 0 ? 1 : Math.ceilDiv(units, devices);
        } else if (vendor.equals("amd")
                && !GpuPartition.isNamedBy(resource)
                && GpuPartition.of(resource, labels).isWhole()) {
            // AMD's own plugin offers no replicas, but a generic one does. The labels of memory count partitions too.
            long devices =
                    Math.max(sum("beta.amd.com/gpu.device-id.", "", labels), sum("beta." + AMD_VRAM_COUNT, "", labels));
            sharedBy = devices == 0 ? 1 : Math.ceilDiv(allocatable.getOrDefault(resource, 0L), devices);
        } else if (isNvidia(resource) && allocatable.getOrDefault(resource + SHARED_SUFFIX, 0L) == 0) {
            sharedBy = Math.max(
                    count(labels.get(withoutSharedSuffix(resource) + ".replicas")),
                    count(labels.get("cloud.google.com/gke-max-shared-clients-per-gpu")));
        }
        return Math.clamp(sharedBy, 1, MAX_SHARED_BY);
    }

    /** Whether NVIDIA's MPS shares the device. It limits each pod to an equal part of the memory. */
    static boolean usesMps(String resource, Map<String, String> labels) {
        return isNvidia(resource)
                && ("mps".equals(labels.get(withoutSharedSuffix(resource) + ".sharing-strategy"))
                        || "mps".equals(labels.get("cloud.google.com/gke-gpu-sharing-strategy")));
    }

    private static boolean isNvidia(String resource) {
        return resource.startsWith("nvidia.com/") && isOfKnownVendor(resource);
    }

    private static long sum(String keyPrefix, String keySuffix, Map<String, String> labels) {
        return labels.entrySet().stream()
                .filter(label ->
                        label.getKey().startsWith(keyPrefix) && label.getKey().endsWith(keySuffix))
                .mapToLong(label -> count(label.getValue()))
                .sum();
    }

    private static long count(@Nullable String label) {
        return label == null ? 0 : Math.max(0, Names.parseCanonicalInt(label));
    }
}
