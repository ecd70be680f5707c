package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.AllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.merapi.api.WireValues;
import java.util.List;

/**
 * A ResourceClaim's {@code status.allocation}.
 *
 * @param nodes the nodes that can use the devices
 * @param hasBindingConditions whether a pod may be bound only once the driver reports some conditions
 */
public record DeviceAllocation(DeviceNodeSelector nodes, List<AllocatedDevice> results, boolean hasBindingConditions) {
    /** The API's limit for one claim. */
    public static final int MAX_DEVICES = 32;

    static DeviceAllocation of(AllocationResult allocation) {
        List<DeviceRequestAllocationResult> results = allocation.getDevices() == null
                ? List.of()
                : WireValues.listOrEmpty(allocation.getDevices().getResults());
        return new DeviceAllocation(
                DeviceNodeSelector.of(allocation.getNodeSelector()),
                results.stream().map(AllocatedDevice::of).toList(),
                results.stream()
                        .anyMatch(result -> !WireValues.listOrEmpty(result.getBindingConditions())
                                .isEmpty()));
    }
}
