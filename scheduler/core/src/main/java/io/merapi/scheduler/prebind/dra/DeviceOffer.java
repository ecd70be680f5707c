package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Map;

/**
 * What a node's devices add to its allocatable resources.
 *
 * @param amounts the device resources, such as {@code deviceclass/CLASS}
 * @param published how many devices each DeviceClass has
 * @param gpusByVendor where {@link ResourceIndex#ONE_GPU} is a whole card
 */
public record DeviceOffer(
        Layout layout, ResourceVector amounts, Map<String, Integer> published, Map<String, Long> gpusByVendor) {
    public static final DeviceOffer NONE = new DeviceOffer(Layout.NONE, ResourceVector.NONE, Map.of(), Map.of());

    /**
     * What sort of devices a node can use. Nodes that differ in this are in different pools.
     *
     * @param classes the DeviceClasses that have any of the devices, in order
     * @param gpuClasses those of them that have GPUs
     * @param splitsGpus whether a claim may get less than a whole card
     */
    public record Layout(List<String> classes, List<String> gpuClasses, boolean splitsGpus) {
        public static final Layout NONE = new Layout(List.of(), List.of(), false);
    }

    public long gpus() {
        return gpusByVendor.values().stream().mapToLong(Long::longValue).sum();
    }
}
