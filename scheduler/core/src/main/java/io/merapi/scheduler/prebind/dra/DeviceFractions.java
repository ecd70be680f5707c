package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.CapacityFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Measures partitions and shares in physical devices. A counter set is taken to stand for one physical device, as it
 * does in the GPU drivers.
 */
final class DeviceFractions {
    private static final String MEMORY = "memory";

    private DeviceFractions() {}

    /**
     * A share is as large as the largest part that it consumes of any capacity. A device that is no longer published
     * counts as whole, and so does a share of a device that has no capacities.
     */
    static double of(AllocatedDevice result, @Nullable DevicePool pool) {
        if (result.adminAccess()) {
            return 0;
        }
        DeviceWithSelectorCache device = pool == null ? null : pool.device(result.id());
        if (pool == null || device == null) {
            return 1;
        }
        double share = result.consumedCapacity().entrySet().stream()
                .mapToDouble(consumed -> {
                    CapacityFacts capacity =
                            device.facts.capacity().get(result.id().qualified(consumed.getKey()));
                    return capacity == null ? 0 : ratio(consumed.getValue(), capacity.value());
                })
                .max()
                .orElse(1);
        Map<DevicePool.CounterSet, Double> parts = partsOfSets(pool, result.id());
        return share * (parts.isEmpty() ? 1 : sum(parts));
    }

    /** The partitions of one counter set overlap, so together they count as one device at most. */
    static double total(List<DeviceWithSelectorCache> devices, Function<String, @Nullable DevicePool> pools) {
        int whole = 0;
        var ofSets = new LinkedHashMap<DevicePool.CounterSet, Double>();
        for (DeviceWithSelectorCache device : devices) {
            DevicePool pool = pools.apply(device.slice.pool());
            Map<DevicePool.CounterSet, Double> parts = pool == null ? Map.of() : partsOfSets(pool, device.facts.id());
            whole += device.facts.consumedCounters().isEmpty() ? 1 : 0;
            parts.forEach((set, part) -> ofSets.merge(set, part, (one, other) -> Math.min(1, one + other)));
        }
        return whole + sum(ofSets);
    }

    /**
     * A partition is its part of the counter named memory, or else the mean of its parts of all counters. The largest
     * part would not do, because drivers keep partitions from overlapping with counters that one partition uses up.
     */
    private static Map<DevicePool.CounterSet, Double> partsOfSets(DevicePool pool, DeviceId device) {
        Map<DevicePool.SharedCounter, BigDecimal> consumed = requireNonNullElse(pool.consumptionOf(device), Map.of());
        var parts = new LinkedHashMap<DevicePool.CounterSet, Double>();
        for (DevicePool.SharedCounter any : consumed.keySet()) {
            parts.computeIfAbsent(any.set(), set -> {
                List<DevicePool.SharedCounter> counters = pool.countersOf(set).stream()
                        .filter(counter -> counter.total().signum() > 0)
                        .toList();
                boolean hasMemory =
                        counters.stream().anyMatch(counter -> counter.name().equals(MEMORY));
                return counters.stream()
                        .filter(counter -> !hasMemory || counter.name().equals(MEMORY))
                        .mapToDouble(counter -> ratio(consumed.getOrDefault(counter, BigDecimal.ZERO), counter.total()))
                        .average()
                        .orElse(1);
            });
        }
        return parts;
    }

    private static double sum(Map<DevicePool.CounterSet, Double> parts) {
        return parts.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    private static double ratio(BigDecimal part, BigDecimal whole) {
        return whole.signum() == 0 ? 0 : Math.min(1, part.doubleValue() / whole.doubleValue());
    }
}
