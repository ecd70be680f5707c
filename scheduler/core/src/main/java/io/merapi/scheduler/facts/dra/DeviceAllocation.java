package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.AllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.merapi.api.WireValues;
import java.util.List;

/**
 * A ResourceClaim's {@code status.allocation}.
 *
 * @param nodes the nodes that can use the devices
 * @param exclusiveDevices the devices that no other claim may get, which leaves out those allocated for admin access
 * @param hasBindingConditions whether a pod may be bound only once the driver reports some conditions
 */
public record DeviceAllocation(
        DeviceNodeSelector nodes, List<DeviceId> exclusiveDevices, boolean hasBindingConditions) {
    /** The API's limit for one claim. */
    public static final int MAX_DEVICES = 32;

    static DeviceAllocation of(AllocationResult allocation) {
        List<DeviceRequestAllocationResult> results = allocation.getDevices() == null
                ? List.of()
                : WireValues.listOrEmpty(allocation.getDevices().getResults());
        return new DeviceAllocation(
                DeviceNodeSelector.of(allocation.getNodeSelector()),
                results.stream()
                        .filter(result -> !Boolean.TRUE.equals(result.getAdminAccess()))
                        .map(result -> new DeviceId(
                                WireValues.textOr(result.getDriver(), ""),
                                WireValues.textOr(result.getPool(), ""),
                                WireValues.textOr(result.getDevice(), "")))
                        .toList(),
                results.stream()
                        .anyMatch(result -> !WireValues.listOrEmpty(result.getBindingConditions())
                                .isEmpty()));
    }
}
