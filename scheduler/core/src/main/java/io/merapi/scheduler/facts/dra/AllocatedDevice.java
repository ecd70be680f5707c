package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.merapi.api.WireValues;
import java.math.BigDecimal;
import java.util.Map;

/**
 * One result of a claim's allocation.
 *
 * @param request {@code request} or {@code request/subrequest}
 * @param adminAccess whether the claim only monitors the device, and so takes nothing of it
 * @param shared whether other results may name the same device
 * @param consumedCapacity by the names that the driver published; empty unless it is shared
 */
public record AllocatedDevice(
        String request, DeviceId id, boolean adminAccess, boolean shared, Map<String, BigDecimal> consumedCapacity) {

    static AllocatedDevice of(DeviceRequestAllocationResult result) {
        return new AllocatedDevice(
                WireValues.textOr(result.getRequest(), ""),
                new DeviceId(
                        WireValues.textOr(result.getDriver(), ""),
                        WireValues.textOr(result.getPool(), ""),
                        WireValues.textOr(result.getDevice(), "")),
                Boolean.TRUE.equals(result.getAdminAccess()),
                result.getShareID() != null,
                DeviceAmounts.of(result.getConsumedCapacity()));
    }
}
