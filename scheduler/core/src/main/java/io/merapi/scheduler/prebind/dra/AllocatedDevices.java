package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceId;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The record of what the claims have taken of each device, or are about to. */
final class AllocatedDevices {
    /**
     * What some allocation results take of one device.
     *
     * @param exclusive how many take it whole. More than one do only after a race with another scheduler
     * @param consumed the shares' capacity, by qualified name
     */
    record DeviceUse(int exclusive, int shares, Map<String, BigDecimal> consumed) {
        static final DeviceUse NONE = new DeviceUse(0, 0, Map.of());

        boolean isUsed() {
            return exclusive > 0 || shares > 0;
        }

        BigDecimal consumed(String capacity) {
            return consumed.getOrDefault(capacity, BigDecimal.ZERO);
        }

        /** Adds the result if {@code sign} is 1, and takes it away if that is -1. */
        DeviceUse plus(int sign, AllocatedDevice result) {
            if (!result.shared()) {
                return new DeviceUse(exclusive + sign, shares, consumed);
            }
            var sum = new HashMap<>(consumed);
            result.consumedCapacity()
                    .forEach((name, amount) -> sum.merge(
                            result.id().qualified(name), sign < 0 ? amount.negate() : amount, BigDecimal::add));
            return new DeviceUse(exclusive, shares + sign, sum);
        }
    }

    private final Map<ObjectRef, List<AllocatedDevice>> byClaim = new HashMap<>();
    private final Map<DeviceId, DeviceUse> byDevice = new HashMap<>();
    private final Map<String, Set<DeviceId>> usedByPool = new HashMap<>();

    /** Replaces what the claim has taken. Results for admin access take nothing. */
    void set(ObjectRef claim, List<AllocatedDevice> results) {
        byClaim.getOrDefault(claim, List.of()).forEach(result -> add(-1, result));
        List<AllocatedDevice> taken =
                results.stream().filter(result -> !result.adminAccess()).toList();
        taken.forEach(result -> add(1, result));
        byClaim.compute(claim, (_, _) -> taken.isEmpty() ? null : taken);
    }

    private void add(int sign, AllocatedDevice result) {
        DeviceId id = result.id();
        DeviceUse use = byDevice.getOrDefault(id, DeviceUse.NONE).plus(sign, result);
        if (use.isUsed()) {
            byDevice.put(id, use);
            usedByPool
                    .computeIfAbsent(id.qualifiedPool(), _ -> new LinkedHashSet<>())
                    .add(id);
        } else {
            byDevice.remove(id);
            usedByPool.computeIfPresent(
                    id.qualifiedPool(), (_, used) -> used.remove(id) && used.isEmpty() ? null : used);
        }
    }

    /** What all claims but this one have taken of the device. */
    DeviceUse useByOthers(ObjectRef claim, DeviceId device) {
        DeviceUse use = byDevice.get(device);
        if (use == null) {
            return DeviceUse.NONE;
        }
        for (AllocatedDevice own : byClaim.getOrDefault(claim, List.of())) {
            if (own.id().equals(device)) {
                use = use.plus(-1, own);
            }
        }
        return use;
    }

    /** The devices of a pool that any claim but this one uses, whether or not their driver still publishes them. */
    List<DeviceId> usedByOthers(ObjectRef claim, String pool) {
        return usedByPool.getOrDefault(pool, Set.of()).stream()
                .filter(device -> useByOthers(claim, device).isUsed())
                .toList();
    }
}
