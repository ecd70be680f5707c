package io.merapi.scheduler.prebind.dra;

import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuPartition;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/**
 * Says which devices are GPUs, and how much of a GPU each is, where {@link ResourceIndex#ONE_GPU} is a whole card. DRA
 * has no field for that, so it goes by the names and attributes that the vendors' drivers use.
 */
record GpuDevices(ResourceSliceCache sliceCache) {
    /** The attributes that name a device's card. Partitions and passthrough devices repeat that of their card. */
    private static final List<String> CARD_ATTRIBUTES = List.of("resource.kubernetes.io/pciBusID", "pcieBusID");

    /** As in gpu.nvidia.com, gpu.amd.com, gpu.intel.com and hami-core-gpu.project-hami.io. */
    static boolean isGpu(DeviceId device) {
        String driver = device.driver();
        String first = driver.substring(0, Math.max(0, driver.indexOf('.')));
        return first.equals("gpu") || first.endsWith("-gpu");
    }

    /** As {@link GpuKindSpec#vendorOf} gives it for the device plugin's resource. */
    static String vendorOf(DeviceId device) {
        return GpuKindSpec.vendorOf(device.driver() + "/");
    }

    /** What one result of an allocation takes. It is never nothing, so that no GPU can be used for free. */
    long takenBy(AllocatedDevice result) {
        if (!isGpu(result.id()) || result.adminAccess()) {
            return 0;
        }
        DeviceWithSelectorCache device = sliceCache.device(result.id());
        long size = device == null || !device.facts.consumedCounters().isEmpty()
                ? ResourceIndex.ONE_GPU
                : sizeOf(device.facts);
        return Math.max(1, Math.round(size * sliceCache.fractionOf(result)));
    }

    /** What these GPUs add up to. Devices that are parts of the same card count as one card at most. */
    long total(List<DeviceWithSelectorCache> gpus) {
        var withCounters = new ArrayList<DeviceWithSelectorCache>();
        var byCard = new HashMap<Object, Long>();
        for (DeviceWithSelectorCache device : gpus) {
            if (device.facts.consumedCounters().isEmpty()) {
                byCard.merge(
                        cardOf(device.facts), sizeOf(device.facts), (a, b) -> Math.min(ResourceIndex.ONE_GPU, a + b));
            } else {
                withCounters.add(device);
            }
        }
        return byCard.values().stream().mapToLong(Long::longValue).sum()
                + Math.round(ResourceIndex.ONE_GPU * sliceCache.physicalDevices(withCounters));
    }

    /** Whether a claim may get less than a whole card from this device. */
    static boolean isPartOfCard(DeviceFacts device) {
        return device.allowsMultipleAllocations()
                || !device.consumedCounters().isEmpty()
                || sizeOf(device) < ResourceIndex.ONE_GPU;
    }

    /** A MIG device or an AMD partition that was made beforehand has no counters, and only its profile tells its size. */
    private static long sizeOf(DeviceFacts device) {
        String profile = text(device, "profile");
        GpuPartition partition = GpuPartition.ofProfile(
                profile.isEmpty() ? text(device, "partitionProfile") : profile, text(device, "productName"));
        return ResourceIndex.ONE_GPU * partition.slices() / partition.slicesPerGpu();
    }

    private static Object cardOf(DeviceFacts device) {
        return CARD_ATTRIBUTES.stream()
                .map(name -> text(device, name))
                .filter(card -> !card.isEmpty())
                .<Object>map(card -> device.id().qualifiedPool() + " " + card)
                .findFirst()
                .orElse(device.id());
    }

    private static String text(DeviceFacts device, String attribute) {
        return device.attributes().get(device.id().qualified(attribute)) instanceof String text ? text : "";
    }
}
