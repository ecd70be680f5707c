package io.merapi.api.gpu;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A part of a GPU that the hardware isolates: an NVIDIA MIG device or an AMD compute partition. It counts as its part
 * of the GPU's compute, so the partitions of one GPU never add up to more than 1.
 *
 * @param profile such as 3g.20gb or cpx_nps4; empty for a GPU that is not partitioned
 */
public record GpuPartition(String profile, int slices, int slicesPerGpu) {
    public static final GpuPartition WHOLE = new GpuPartition("", 1, 1);

    private static final String MIG_PREFIX = "nvidia.com/mig-";
    private static final String AMD_PREFIX = "amd.com/";

    /** As in 3g.20gb, 1g.10gb.me and 1c.3g.20gb. The last is one of the three compute slices of a 3g.20gb. */
    private static final Pattern MIG_PROFILE =
            Pattern.compile("(?:(?<compute>[1-8])c\\.)?(?<slices>[1-8])g\\.(?<gb>\\d{1,4})gb([.-][a-z.-]*)?");

    private static final Pattern AMD_PROFILE = Pattern.compile("[sdtqc]px_nps\\d");

    /** Whether the name is that of a partition, as under the device plugins' mixed strategy. */
    static boolean isNamedBy(String resource) {
        return resource.startsWith(MIG_PREFIX)
                ? MIG_PROFILE.matcher(resource.substring(MIG_PREFIX.length())).matches()
                : resource.startsWith(AMD_PREFIX)
                        && AMD_PROFILE
                                .matcher(resource.substring(AMD_PREFIX.length()))
                                .matches();
    }

    /** Under the single strategy the resource has a whole GPU's name, and only the labels tell of partitions. */
    static GpuPartition of(String resource, Map<String, String> labels) {
        String name = VendorLabels.withoutSharedSuffix(resource);
        if (name.equals(VendorLabels.NVIDIA)) {
            String product =
                    labels.getOrDefault(VendorLabels.NVIDIA_PRODUCT, "").replace("-SHARED", "");
            int mig = product.indexOf("-MIG-");
            return mig(
                    mig >= 0
                            ? product.substring(mig + "-MIG-".length())
                            : labels.getOrDefault("cloud.google.com/gke-gpu-partition-size", ""),
                    labels);
        }
        if (name.equals(VendorLabels.AMD)) {
            // The labeller writes the first key, and its manual names the second.
            return amd(
                    labels.getOrDefault(
                            "amd.com/gpu.compute-memory-partition",
                            labels.getOrDefault("amd.com/compute-memory-partition", "")),
                    labels);
        }
        if (name.startsWith(MIG_PREFIX)) {
            return mig(name.substring(MIG_PREFIX.length()), labels);
        }
        return name.startsWith(AMD_PREFIX) ? amd(name.substring(AMD_PREFIX.length()), labels) : WHOLE;
    }

    /** For a device of a DRA driver, which has its profile and the name of its card as attributes. */
    public static GpuPartition ofProfile(String profile, String product) {
        if (profile.isEmpty()) {
            return WHOLE;
        }
        return AMD_PROFILE.matcher(profile).matches()
                ? amd(profile, Map.of("amd.com/gpu.product-name", product))
                : mig(profile.replace('+', '.'), Map.of(VendorLabels.NVIDIA_PRODUCT, product.replace(' ', '-')));
    }

    private static GpuPartition mig(String profile, Map<String, String> labels) {
        Matcher parts = MIG_PROFILE.matcher(profile);
        if (!parts.matches()) {
            return WHOLE;
        }
        int slices = Integer.parseInt(parts.group("slices"));
        String product = labels.getOrDefault(
                        VendorLabels.NVIDIA_PRODUCT, labels.getOrDefault(VendorLabels.GKE_ACCELERATOR, ""))
                .toLowerCase(Locale.ROOT);
        // No label gives the number of slices. The A30 is the only model whose profiles have 6 GB to a slice.
        boolean a30 = product.contains("a30") || Integer.parseInt(parts.group("gb")) == 6 * slices;
        int slicesPerGpu = a30 || product.contains("rtx-pro-6000") ? 4 : product.contains("rtx-pro") ? 2 : 7;
        return new GpuPartition(
                profile,
                parts.group("compute") == null ? slices : computeSlices(parts),
                Math.max(slices, slicesPerGpu));
    }

    private static int computeSlices(Matcher parts) {
        return Math.min(Integer.parseInt(parts.group("compute")), Integer.parseInt(parts.group("slices")));
    }

    private static GpuPartition amd(String profile, Map<String, String> labels) {
        if (!AMD_PROFILE.matcher(profile).matches() || profile.startsWith("spx")) {
            return WHOLE;
        }
        String product = VendorLabels.amdLabel("product-name", labels);
        int partitions = switch (profile.charAt(0)) {
            case 'd' -> 2;
            case 't' -> 3;
            case 'q' -> 4;
            // CPX makes a partition of each compute die.
            default ->
                product.contains("MI300A")
                                || VendorLabels.amdLabel("device-id", labels).equals("74a0")
                        ? 6
                        : product.contains("MI308X") ? 4 : 8;
        };
        return new GpuPartition(profile, 1, partitions);
    }

    public boolean isWhole() {
        return profile.isEmpty();
    }

    /**
     * The memory that a pod can count on, out of what the label gives. The compute slices of one MIG device use its
     * memory together, and each is labelled with all of it.
     */
    long ownMemory(long labelled) {
        Matcher parts = MIG_PROFILE.matcher(profile);
        return parts.matches() && parts.group("compute") != null
                ? labelled / Integer.parseInt(parts.group("slices")) * computeSlices(parts)
                : labelled;
    }
}
