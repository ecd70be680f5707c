package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.CounterFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The newest generation of some slices of one pool: their devices, and the counters that those share. */
final class DevicePool {
    /** A ResourceSlice and its devices. */
    record Slice(ResourceSliceFacts facts, List<DeviceWithSelectorCache> devices) {}

    /** One counter set. Kubernetes 1.34 lets two slices of a pool use the same name for different sets. */
    record CounterSet(String slice, String name) {}

    /** One counter of a set, and how much the set has of it. */
    record SharedCounter(CounterSet set, String name, BigDecimal total) {}

    private final String name;
    private final boolean complete;
    private final boolean namesADeviceTwice;
    private final Map<DeviceId, DeviceWithSelectorCache> devices = new LinkedHashMap<>();
    private final Map<CounterSet, Map<String, SharedCounter>> counterSets = new HashMap<>();

    /** Has no entry for a device that names a counter which the pool lacks. */
    private final Map<DeviceId, Map<SharedCounter, BigDecimal>> consumption = new HashMap<>();

    DevicePool(Collection<Slice> slices) {
        ResourceSliceFacts newest = slices.stream()
                .map(Slice::facts)
                .max(Comparator.comparingLong(ResourceSliceFacts::generation))
                .orElseThrow();
        List<Slice> current = slices.stream()
                .filter(slice -> slice.facts().generation() == newest.generation())
                .toList();
        name = newest.pool();
        complete = current.size() == newest.sliceCount();
        int published = 0;
        for (Slice slice : current) {
            published += slice.devices().size();
            slice.devices().forEach(device -> devices.put(device.facts.id(), device));
            for (CounterFacts counter : slice.facts().sharedCounters()) {
                var set = new CounterSet(slice.facts().ref().name(), counter.set());
                counterSets
                        .computeIfAbsent(set, _ -> new HashMap<>())
                        .put(counter.name(), new SharedCounter(set, counter.name(), counter.amount()));
            }
        }
        namesADeviceTwice = devices.size() < published;
        Map<String, List<CounterSet>> setsByName =
                counterSets.keySet().stream().collect(Collectors.groupingBy(CounterSet::name));
        devices.values().forEach(device -> resolveCounters(device, setsByName));
    }

    /** In Kubernetes 1.34 a device's counter set is in its own slice. From 1.35 it is in any one slice of the pool. */
    private void resolveCounters(DeviceWithSelectorCache device, Map<String, List<CounterSet>> setsByName) {
        var consumed = new LinkedHashMap<SharedCounter, BigDecimal>();
        for (CounterFacts wanted : device.facts.consumedCounters()) {
            List<CounterSet> named = setsByName.getOrDefault(wanted.set(), List.of());
            CounterSet set = named.size() == 1
                    ? named.getFirst()
                    : new CounterSet(device.slice.ref().name(), wanted.set());
            SharedCounter counter = counterSets.getOrDefault(set, Map.of()).get(wanted.name());
            if (counter == null) {
                return;
            }
            consumed.merge(counter, wanted.amount(), BigDecimal::add);
        }
        consumption.put(device.facts.id(), consumed.isEmpty() ? Map.of() : consumed);
    }

    String name() {
        return name;
    }

    /** Whether it has as many slices as the driver says that it has. */
    boolean isComplete() {
        return complete;
    }

    boolean namesADeviceTwice() {
        return namesADeviceTwice;
    }

    boolean hasCounters() {
        return !counterSets.isEmpty();
    }

    /** In the order of their slices' names, and then of their position. */
    Collection<DeviceWithSelectorCache> devices() {
        return devices.values();
    }

    @Nullable
    DeviceWithSelectorCache device(DeviceId id) {
        return devices.get(id);
    }

    /** What the device consumes while it is in use. Null if the pool lacks the device, or one of its counters. */
    @Nullable
    Map<SharedCounter, BigDecimal> consumptionOf(DeviceId device) {
        return consumption.get(device);
    }

    Collection<SharedCounter> countersOf(CounterSet set) {
        return counterSets.getOrDefault(set, Map.of()).values();
    }
}
