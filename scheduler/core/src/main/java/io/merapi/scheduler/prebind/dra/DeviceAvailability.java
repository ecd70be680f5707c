package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.CapacityFacts;
import io.merapi.scheduler.facts.dra.DeviceFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is left of one node's devices, their capacity and their counters: after the allocations of other claims, and
 * after the devices that one search has chosen so far.
 */
final class DeviceAvailability {
    /**
     * What other claims consume of a pool's counters.
     *
     * @param withdrawn an allocated device whose consumption is unknown, or null
     */
    private record PoolUse(
            Map<DevicePool.SharedCounter, BigDecimal> consumed,
            @Nullable DeviceId withdrawn) {}

    /** A claim's own allocation does not count against it, so each claim has its own view of a pool. */
    private record PoolView(ObjectRef claim, String pool) {}

    private final AllocatedDevices allocated;
    private final ResourceSliceCache.NodeDevices nodeDevices;
    private final Map<PoolView, PoolUse> poolUses = new HashMap<>();

    private final List<ChosenDevice> chosen = new ArrayList<>();

    /** For each chosen device, the counters that choosing it consumed. */
    private final List<Map<DevicePool.SharedCounter, BigDecimal>> charges = new ArrayList<>();

    private final Map<DevicePool.SharedCounter, BigDecimal> chargedInTotal = new HashMap<>();
    private int amountChecks;

    DeviceAvailability(AllocatedDevices allocated, ResourceSliceCache.NodeDevices nodeDevices) {
        this.allocated = allocated;
        this.nodeDevices = nodeDevices;
    }

    List<ChosenDevice> chosen() {
        return chosen;
    }

    /** How often a device's capacity or counters were added up, which is the costly part of a search. */
    int amountChecks() {
        return amountChecks;
    }

    void choose(ChosenDevice choice) {
        Map<DevicePool.SharedCounter, BigDecimal> charge = chargeFor(choice);
        charge.forEach((counter, amount) -> chargedInTotal.merge(counter, amount, BigDecimal::add));
        charges.add(charge);
        chosen.add(choice);
    }

    void undoLastChoice() {
        chosen.removeLast();
        charges.removeLast().forEach((counter, amount) -> chargedInTotal.merge(counter, amount, BigDecimal::subtract));
    }

    /** Whether the device is taken whole, or is in use and cannot be shared. */
    boolean isTaken(ChosenDevice choice) {
        boolean adminAccess = choice.subRequest().adminAccess();
        boolean shareable = choice.device().facts.allowsMultipleAllocations();
        for (ChosenDevice earlier : chosen) {
            if (!shareable
                    && earlier.device().equals(choice.device())
                    && (!adminAccess || earlier.isFor(choice.claim()))) {
                return true;
            }
        }
        if (adminAccess) {
            return false;
        }
        AllocatedDevices.DeviceUse use = allocated.useByOthers(choice.claim().ref(), choice.id());
        return shareable ? use.exclusive() > 0 : use.isUsed();
    }

    /** Null if enough is left for the choice. The device must have no {@link ChosenDevice#insufficientCapacity}. */
    @Nullable
    DeviceObstacle obstacle(ChosenDevice choice) {
        if (isTaken(choice)) {
            return DeviceObstacle.IN_USE;
        }
        DeviceFacts device = choice.device().facts;
        if (choice.subRequest().adminAccess()
                || (!device.allowsMultipleAllocations()
                        && device.consumedCounters().isEmpty())) {
            return null;
        }
        amountChecks++;
        AllocatedDevices.DeviceUse use = useOf(choice);
        if (device.allowsMultipleAllocations()) {
            for (Map.Entry<String, CapacityFacts> entry : device.capacity().entrySet()) {
                CapacityFacts capacity = entry.getValue();
                BigDecimal needed = requireNonNull(choice.consumed(capacity));
                if (use.consumed(entry.getKey()).add(needed).compareTo(capacity.value()) > 0) {
                    return new DeviceObstacle(DeviceObstacle.Kind.CAPACITY_USED, capacity.name());
                }
            }
        }
        // A shared device consumes its counters once, however many shares it has.
        return use.isUsed() || device.consumedCounters().isEmpty() ? null : counterObstacle(choice);
    }

    private @Nullable DeviceObstacle counterObstacle(ChosenDevice choice) {
        DevicePool pool = poolOf(choice);
        if (pool == null || !pool.isComplete()) {
            return new DeviceObstacle(DeviceObstacle.Kind.INCOMPLETE_POOL, "");
        }
        Map<DevicePool.SharedCounter, BigDecimal> needed = pool.consumptionOf(choice.id());
        if (needed == null) {
            return new DeviceObstacle(DeviceObstacle.Kind.UNKNOWN_COUNTER, "");
        }
        PoolUse others = poolUse(choice, pool);
        for (Map.Entry<DevicePool.SharedCounter, BigDecimal> entry : needed.entrySet()) {
            if (entry.getValue().compareTo(left(entry.getKey(), others)) > 0) {
                return new DeviceObstacle(
                        DeviceObstacle.Kind.COUNTER_USED, entry.getKey().name());
            }
        }
        return others.withdrawn() == null
                ? null
                : new DeviceObstacle(
                        DeviceObstacle.Kind.WITHDRAWN_DEVICE, others.withdrawn().toString());
    }

    /**
     * An upper bound on how many of these choices, which are for one request and each have no obstacle, can be made
     * together. It spares the search from trying every combination of overlapping partitions.
     */
    long mostTogether(List<ChosenDevice> choices) {
        long most = 0;
        var bySet = new HashMap<DevicePool.CounterSet, List<ChosenDevice>>();
        for (ChosenDevice choice : choices) {
            Map<DevicePool.SharedCounter, BigDecimal> charge = chargeFor(choice);
            if (charge.isEmpty()) {
                most++;
            } else {
                bySet.computeIfAbsent(charge.keySet().iterator().next().set(), _ -> new ArrayList<>())
                        .add(choice);
            }
        }
        return most + bySet.values().stream().mapToLong(this::mostOfOneSet).sum();
    }

    private long mostOfOneSet(List<ChosenDevice> partitions) {
        List<Map<DevicePool.SharedCounter, BigDecimal>> needs =
                partitions.stream().map(this::chargeFor).toList();
        PoolUse others = poolUse(partitions.getFirst(), requireNonNull(poolOf(partitions.getFirst())));
        BigDecimal most = BigDecimal.valueOf(partitions.size());
        for (DevicePool.SharedCounter counter : needs.getFirst().keySet()) {
            BigDecimal least = needs.stream()
                    .map(need -> need.getOrDefault(counter, BigDecimal.ZERO))
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
            if (least.signum() > 0) {
                most = most.min(left(counter, others).divide(least, 0, RoundingMode.FLOOR));
            }
        }
        return most.longValueExact();
    }

    /** Equal for two devices if the same would be left of them and of their counters, whichever a claim took. */
    List<Object> stateOf(ChosenDevice choice) {
        DeviceFacts device = choice.device().facts;
        return List.of(
                isTaken(choice),
                chargeFor(choice),
                device.allowsMultipleAllocations() ? List.of(device.capacity(), useOf(choice)) : List.of());
    }

    private AllocatedDevices.DeviceUse useOf(ChosenDevice choice) {
        AllocatedDevices.DeviceUse use = allocated.useByOthers(choice.claim().ref(), choice.id());
        for (ChosenDevice earlier : chosen) {
            if (earlier.device().equals(choice.device())
                    && !earlier.subRequest().adminAccess()) {
                use = use.plus(1, earlier.result());
            }
        }
        return use;
    }

    /** The counters that the choice would consume, which are none if the device is in use already. */
    private Map<DevicePool.SharedCounter, BigDecimal> chargeFor(ChosenDevice choice) {
        if (choice.device().facts.consumedCounters().isEmpty()
                || choice.subRequest().adminAccess()) {
            return Map.of();
        }
        DevicePool pool = poolOf(choice);
        return pool == null || useOf(choice).isUsed()
                ? Map.of()
                : requireNonNullElse(pool.consumptionOf(choice.id()), Map.of());
    }

    private BigDecimal left(DevicePool.SharedCounter counter, PoolUse others) {
        return counter.total()
                .subtract(others.consumed().getOrDefault(counter, BigDecimal.ZERO))
                .subtract(chargedInTotal.getOrDefault(counter, BigDecimal.ZERO))
                .max(BigDecimal.ZERO);
    }

    private @Nullable DevicePool poolOf(ChosenDevice choice) {
        return nodeDevices.pools().get(choice.device().slice.pool());
    }

    /**
     * An allocation does not record its counters, so only the ResourceSlices tell what a device consumes. Once they stop
     * doing so for an allocated device, no counter of the pool is known to be free.
     */
    private PoolUse poolUse(ChosenDevice choice, DevicePool pool) {
        return poolUses.computeIfAbsent(new PoolView(choice.claim().ref(), pool.name()), view -> {
            var consumed = new HashMap<DevicePool.SharedCounter, BigDecimal>();
            DeviceId withdrawn = null;
            for (DeviceId device : allocated.usedByOthers(view.claim(), view.pool())) {
                Map<DevicePool.SharedCounter, BigDecimal> ofDevice = pool.consumptionOf(device);
                if (ofDevice != null) {
                    ofDevice.forEach((counter, amount) -> consumed.merge(counter, amount, BigDecimal::add));
                } else if (withdrawn == null || device.name().compareTo(withdrawn.name()) < 0) {
                    withdrawn = device;
                }
            }
            return new PoolUse(consumed, withdrawn);
        });
    }
}
