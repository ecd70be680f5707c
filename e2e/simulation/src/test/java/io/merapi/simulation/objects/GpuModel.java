package io.merapi.simulation.objects;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/** The models of GPU that simulated nodes have. Each vendor has one, so a pod's resource tells its model. */
public enum GpuModel {
    RTX("rtx", "nvidia.com/gpu", 8, 1),
    RADEON("radeon", "amd.com/gpu", 16, 1),
    /** Its device plugin offers each card as four replicas, and the kubelet may give a pod any free one. */
    ARC("arc", "gpu.intel.com/i915", 16, 4);

    public final String kind;
    public final String resource;
    public final int gibibytes;
    public final int sharedBy;

    GpuModel(String kind, String resource, int gibibytes, int sharedBy) {
        this.kind = kind;
        this.resource = resource;
        this.gibibytes = gibibytes;
        this.sharedBy = sharedBy;
    }

    /** The name under which queues count the GPUs of this model. */
    public String queueResource() {
        return "gpu.merapi.io/" + kind;
    }

    public ObjectNode gpuKind() {
        ObjectNode object = ManifestFactory.named(kind);
        ObjectNode spec = object.putObject("spec").put("resourceName", resource).put("memory", gibibytes + "Gi");
        if (sharedBy > 1) {
            spec.put("sharedBy", sharedBy);
        }
        return object;
    }

    /** The node labels from which a kind is derived where none is declared. No label gives an Intel GPU's memory. */
    public Map<String, String> vendorLabels() {
        return switch (this) {
            case RTX -> Map.of("nvidia.com/gpu.product", "RTX", "nvidia.com/gpu.memory", "" + gibibytes * 1024);
            case RADEON -> Map.of("amd.com/gpu.device-id", "73bf", "amd.com/gpu.vram", gibibytes + "G");
            case ARC -> Map.of();
        };
    }

    /** The GiB that a pod has of one card, if it asked for that many. To ask for 0 is to name no amount. */
    public int budget(int askedGibibytes) {
        return sharedBy > 1 && askedGibibytes > 0 ? askedGibibytes : gibibytes / sharedBy;
    }
}
