package io.merapi.api.gpu;

import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes the name and spec of a kind for GPUs that no GpuKind describes. A name depends only on the node itself, so it
 * stays the same as other nodes come and go.
 */
final class DerivedGpuKinds {
    /** With this length, "image.NAME" is still a valid name for an annotation. */
    private static final int MAX_NAME_LENGTH = 57;

    private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^a-z0-9]+");
    private static final Pattern STATES_MEMORY = Pattern.compile("\\dgb", Pattern.CASE_INSENSITIVE);
    private static final Pattern MIG_OR_SHARED_SUFFIX = Pattern.compile("-(MIG-.*|SHARED)$");

    /** A cloud's labels come first: a node has them from its start, and the cloud's autoscaler knows them. */
    private static final List<String> CLOUD_MODEL_LABELS = Stream.concat(
                    Stream.of(VendorLabels.GKE_ACCELERATOR),
                    VendorLabels.EKS_PREFIXES.stream().map(prefix -> prefix + "name"))
            .toList();

    private static final Map<String, List<String>> VENDOR_MODEL_LABELS = Map.of(
            "nvidia",
            List.of(VendorLabels.NVIDIA_PRODUCT, "karpenter.azure.com/sku-gpu-name", "k8s.amazonaws.com/accelerator"),
            "amd",
            List.of(
                    "amd.com/gpu.product-name",
                    "beta.amd.com/gpu.product-name",
                    "amd.com/gpu.device-id",
                    "beta.amd.com/gpu.device-id"),
            "intel",
            List.of("gpu.intel.com/product"));

    private DerivedGpuKinds() {}

    /**
     * Such as nvidia-tesla-t4-15gb, nvidia-a100-sxm4-40gb-mig-1g-5gb, or nvidia-gpu without labels. GPUs that differ in
     * model, memory, partition or sharing get different names.
     *
     * @param declared the names of the GpuKind objects, which are avoided
     */
    static String name(NodeGpuResource gpu, Map<String, String> labels, Set<String> declared) {
        String vendor = GpuKindSpec.vendorOf(gpu.resource());
        String modelLabel = modelLabel(vendor, labels).orElse("");
        String model = MIG_OR_SHARED_SUFFIX
                .matcher(labels.getOrDefault(modelLabel, vendor.equals("intel") ? intelDevices(labels) : ""))
                .replaceFirst("");
        long memory = CLOUD_MODEL_LABELS.contains(modelLabel) ? VendorLabels.eksMemory(labels) : gpu.memory();
        String resource = gpu.resource().substring(gpu.resource().indexOf('/') + 1);

        var parts = new ArrayList<>(List.of(model));
        if (memory > 0
                && gpu.partition().isWhole()
                && !STATES_MEMORY.matcher(model).find()) {
            parts.add(Math.round(memory / (double) (1 << 30)) + "gb");
        }
        if (!gpu.partition().isWhole() && !GpuPartition.isNamedBy(gpu.resource())) {
            // This differs from the name under the mixed strategy, because a kind has only one resource.
            parts.add(gpu.partition().profile().replaceFirst("_nps.", ""));
        }
        parts.add(resource.equals("gpu") ? "" : resource);
        if (gpu.sharedBy() > 1) {
            parts.add((gpu.equalParts() ? "mps " : resource.endsWith(".shared") ? "" : "shared ") + gpu.sharedBy());
        }
        List<String> words = NOT_IN_A_NAME
                .splitAsStream(String.join(" ", parts).toLowerCase(Locale.ROOT))
                .filter(word -> !word.isEmpty() && !word.equals(vendor))
                .toList();
        String name = shortened(vendor + "-" + (words.isEmpty() ? "gpu" : String.join("-", words)));
        for (int copy = 2; ; copy++) {
            if (!declared.contains(name)) {
                return name;
            }
            name = shortened(name + "-" + copy);
        }
    }

    private static String shortened(String name) {
        if (name.length() <= MAX_NAME_LENGTH) {
            return name;
        }
        String digest = Integer.toHexString(name.hashCode());
        return name.substring(0, MAX_NAME_LENGTH - digest.length() - 1) + "-" + digest;
    }

    private static Optional<String> modelLabel(String vendor, Map<String, String> labels) {
        return Stream.concat(CLOUD_MODEL_LABELS.stream(), VENDOR_MODEL_LABELS.getOrDefault(vendor, List.of()).stream())
                .filter(key -> !labels.getOrDefault(key, "").isEmpty())
                .findFirst();
    }

    /** The PCI device IDs in keys such as gpu.intel.com/device-id.0300-56a0.present. */
    private static String intelDevices(Map<String, String> labels) {
        return labels.keySet().stream()
                .filter(key -> key.startsWith(VendorLabels.INTEL_DEVICE_ID))
                .map(key -> key.substring(key.lastIndexOf('-') + 1).replaceFirst("\\..*", ""))
                .distinct()
                .sorted()
                .collect(Collectors.joining(" "));
    }

    /**
     * The spec that one node suggests. Its selector is for autoscalers, and may match nodes of other kinds too: the
     * scheduler keeps a pod to its kind by the pod's label.
     */
    static GpuKindSpec spec(String resource, Map<String, String> labels) {
        String vendor = GpuKindSpec.vendorOf(resource);
        // GPU nodes are usually tainted with the name of their resource, or of their vendor's whole GPUs.
        var tolerations = new ArrayList<>(Stream.of(resource, vendor.equals("intel") ? resource : vendor + ".com/gpu")
                .distinct()
                .sorted()
                .map(key -> noSchedule(key).withOperator("Exists").build())
                .toList());
        if (labels.containsKey("kubernetes.azure.com/cluster")) {
            tolerations.add(
                    noSchedule("sku").withOperator("Equal").withValue("gpu").build());
        }
        // k3s always has this RuntimeClass, and without it a container sees no GPU.
        boolean needsRuntime = vendor.equals("nvidia") && "k3s".equals(labels.get("node.kubernetes.io/instance-type"));
        return new GpuKindSpec(
                resource,
                modelLabel(vendor, labels)
                        .map(key -> Map.of(key, labels.getOrDefault(key, "")))
                        .orElse(Map.of()),
                null,
                false,
                null,
                tolerations,
                needsRuntime ? "nvidia" : null,
                null);
    }

    private static TolerationBuilder noSchedule(String key) {
        return new TolerationBuilder().withKey(key).withEffect("NoSchedule");
    }

    /** A spec that suits the nodes of both. The order of the two does not matter. */
    static GpuKindSpec merge(GpuKindSpec one, GpuKindSpec other) {
        var selector = new TreeMap<>(one.nodeSelector());
        selector.entrySet().retainAll(other.nodeSelector().entrySet());
        return new GpuKindSpec(
                one.resourceName().compareTo(other.resourceName()) <= 0 ? one.resourceName() : other.resourceName(),
                selector,
                null,
                false,
                null,
                Stream.concat(one.tolerations().stream(), other.tolerations().stream())
                        .distinct()
                        .sorted(Comparator.comparing(Toleration::getKey))
                        .toList(),
                one.runtimeClassName() != null ? one.runtimeClassName() : other.runtimeClassName(),
                null);
    }
}
