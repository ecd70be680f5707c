package io.merapi.scheduler.prebind.dra;

import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.config.DeviceCounting;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.CapacityFacts;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Converts devices to the resources that queues count: what an allocation is charged, and what a node offers. */
final class DeviceAccounting {
    /**
     * The count of a device that allows several allocations. Each allocation counts as one device, and it is the
     * device's capacity that runs out, so the count must not.
     */
    private static final int ALLOCATIONS_OF_SHARED_DEVICE = 1_000;

    /** Bounds what a driver can publish, so that the sum over a cluster fits in a long. */
    private static final BigDecimal MAX_CAPACITY = BigDecimal.valueOf(1L << 50);

    private final ResourceIndex resources;
    private final ResourceSliceCache sliceCache;
    private final DeviceMatcher matcher;
    private final GpuDevices gpus;
    private DeviceCounting counting = DeviceCounting.ALL;
    private Set<String> capacitiesOfQueues = Set.of();

    DeviceAccounting(ResourceIndex resources, ResourceSliceCache sliceCache, DeviceMatcher matcher) {
        this.resources = resources;
        this.sliceCache = sliceCache;
        this.matcher = matcher;
        this.gpus = new GpuDevices(sliceCache);
    }

    /** Says whether that changed anything. {@code capacities} are those that any queue's spec names. */
    boolean configure(DeviceCounting next, Set<String> capacities) {
        boolean changes = !next.equals(counting) || !capacities.equals(capacitiesOfQueues);
        counting = next;
        capacitiesOfQueues = capacities;
        return changes;
    }

    /** What the devices that a claim got are charged. Each counts in the class of the request that it was for. */
    ResourceVector chargeOf(ResourceClaimFacts.ClaimSpec claim, List<AllocatedDevice> results) {
        ResourceVector charge = ResourceVector.NONE;
        for (DeviceRequestFacts request : claim.requests()) {
            for (DeviceRequestFacts.SubRequest subRequest : request.subRequests()) {
                for (AllocatedDevice result : results) {
                    if (result.request().equals(subRequest.name())) {
                        charge = charge.plus(chargeOf(subRequest.deviceClass(), result));
                    }
                }
            }
        }
        return charge;
    }

    ResourceVector chargeOf(String deviceClass, AllocatedDevice result) {
        if (result.adminAccess()) {
            return ResourceVector.NONE;
        }
        var amounts = new TreeMap<String, Long>();
        if (counting.byClass()) {
            amounts.put(DeviceResources.count(deviceClass), 1L);
        }
        DeviceWithSelectorCache device = sliceCache.device(result.id());
        if (result.shared()) {
            result.consumedCapacity()
                    .forEach((name, amount) -> addCapacity(amounts, deviceClass, result.id(), name, amount, true));
        } else if (device != null) {
            addCapacities(amounts, deviceClass, device.facts);
        }
        return resources.toVector(amounts).plus(ResourceIndex.gpus(gpus.takenBy(result)));
    }

    /**
     * What a node offers.
     *
     * @param reachable the devices that it can use
     * @param counted those of them that count as its own
     */
    DeviceOffer offerOf(List<DeviceWithSelectorCache> reachable, List<DeviceWithSelectorCache> counted) {
        var amounts = new TreeMap<String, Long>();
        var published = new TreeMap<String, Integer>();
        var gpusByVendor = new TreeMap<String, Set<DeviceWithSelectorCache>>();
        for (String deviceClass : matcher.classes().keySet()) {
            for (DeviceWithSelectorCache device : counted) {
                if (!matcher.matchesClass(deviceClass, device)) {
                    continue;
                }
                published.merge(deviceClass, 1, Integer::sum);
                long count = device.facts.allowsMultipleAllocations() ? ALLOCATIONS_OF_SHARED_DEVICE : 1;
                amounts.merge(DeviceResources.count(deviceClass), count, Long::sum);
                addCapacities(amounts, deviceClass, device.facts);
                if (GpuDevices.isGpu(device.facts.id())) {
                    gpusByVendor
                            .computeIfAbsent(GpuDevices.vendorOf(device.facts.id()), _ -> new LinkedHashSet<>())
                            .add(device);
                }
            }
        }
        var gpuTotals = new TreeMap<String, Long>();
        gpusByVendor.forEach((vendor, devices) -> gpuTotals.put(vendor, gpus.total(List.copyOf(devices))));
        return new DeviceOffer(layoutOf(reachable), resources.toVector(amounts), published, gpuTotals);
    }

    private DeviceOffer.Layout layoutOf(List<DeviceWithSelectorCache> devices) {
        var classes = new TreeSet<String>();
        var gpuClasses = new TreeSet<String>();
        boolean splitsGpus = false;
        for (String deviceClass : matcher.classes().keySet()) {
            for (DeviceWithSelectorCache device : devices) {
                if (matcher.matchesClass(deviceClass, device)) {
                    classes.add(deviceClass);
                    if (GpuDevices.isGpu(device.facts.id())) {
                        gpuClasses.add(deviceClass);
                        splitsGpus = splitsGpus || GpuDevices.isPartOfCard(device.facts);
                    }
                }
            }
        }
        return new DeviceOffer.Layout(List.copyOf(classes), List.copyOf(gpuClasses), splitsGpus);
    }

    private void addCapacities(Map<String, Long> amounts, String deviceClass, DeviceFacts device) {
        for (CapacityFacts capacity : device.capacity().values()) {
            addCapacity(
                    amounts,
                    deviceClass,
                    device.id(),
                    capacity.name(),
                    capacity.value(),
                    device.allowsMultipleAllocations());
        }
    }

    /**
     * A device that is taken whole is charged all of a capacity, or a claim could escape a limit by not asking for it. That
     * is done only for the capacities that a queue names, because such a device may have dozens.
     */
    private void addCapacity(
            Map<String, Long> amounts,
            String deviceClass,
            DeviceId device,
            String name,
            BigDecimal amount,
            boolean shared) {
        String ownDomain = device.qualified("");
        String resource = DeviceResources.capacity(
                name.startsWith(ownDomain) ? name.substring(ownDomain.length()) : name, deviceClass);
        if (counting.byCapacity() && (shared || capacitiesOfQueues.contains(resource))) {
            long units = amount.movePointRight(Quantities.countsThousandths(resource) ? 3 : 0)
                    .min(MAX_CAPACITY)
                    .setScale(0, RoundingMode.UP)
                    .longValueExact();
            amounts.merge(resource, units, ResourceVector::sum);
        }
    }
}
