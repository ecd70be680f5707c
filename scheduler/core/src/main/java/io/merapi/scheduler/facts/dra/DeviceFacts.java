package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A device as its driver describes it in a ResourceSlice. The names of attributes and capacities are all qualified with
 * their domain.
 *
 * @param attributes each a Long, Boolean, String, {@link VersionText} or {@link UnknownAttributeType}
 * @param taints those that prevent allocation
 * @param nodes the nodes that can use it
 * @param bindsToNode whether only the node that it was allocated for may use it
 * @param hasBindingConditions whether a pod must wait for the driver before its bind, which this scheduler cannot do
 */
public record DeviceFacts(
        DeviceId id,
        Map<String, Object> attributes,
        Map<String, CapacityFacts> capacity,
        boolean allowsMultipleAllocations,
        List<CounterFacts> consumedCounters,
        List<DeviceTaintFacts> taints,
        DeviceNodeSelector nodes,
        boolean bindsToNode,
        boolean hasBindingConditions) {

    /** A version attribute. It is kept as text, because constraints compare the text and only selectors parse it. */
    public record VersionText(String text) {}

    /** A value of a type that is newer than this scheduler. */
    public enum UnknownAttributeType {
        VALUE
    }

    /** {@code sliceNodes} is null if the slice leaves it to each device to name its nodes. */
    public static DeviceFacts of(String driver, String pool, Device device, @Nullable DeviceNodeSelector sliceNodes) {
        var id = new DeviceId(driver, pool, WireValues.textOr(device.getName(), ""));
        // The names are interned, since thousands of devices repeat a few.
        var attributes = new TreeMap<String, Object>();
        WireValues.mapOrEmpty(device.getAttributes())
                .forEach((name, value) -> attributes.put(id.qualified(name).intern(), valueOf(value)));
        var capacity = new TreeMap<String, CapacityFacts>();
        WireValues.mapOrEmpty(device.getCapacity())
                .forEach((name, amount) -> capacity.put(id.qualified(name).intern(), CapacityFacts.of(name, amount)));
        return new DeviceFacts(
                id,
                Map.copyOf(attributes),
                WireValues.mapOrEmpty(capacity),
                Boolean.TRUE.equals(device.getAllowMultipleAllocations()),
                WireValues.listOrEmpty(device.getConsumesCounters()).stream()
                        .flatMap(consumed -> CounterFacts.of(consumed.getCounterSet(), consumed.getCounters()))
                        .toList(),
                WireValues.listOrEmpty(device.getTaints()).stream()
                        .map(taint -> DeviceTaintFacts.of(taint.getKey(), taint.getValue(), taint.getEffect()))
                        .filter(DeviceTaintFacts::preventsAllocation)
                        .toList(),
                sliceNodes != null
                        ? sliceNodes
                        : DeviceNodeSelector.of(device.getNodeName(), device.getAllNodes(), device.getNodeSelector()),
                Boolean.TRUE.equals(device.getBindsToNode()),
                !WireValues.listOrEmpty(device.getBindingConditions()).isEmpty());
    }

    private static Object valueOf(@Nullable DeviceAttribute attribute) {
        if (attribute == null) {
            return UnknownAttributeType.VALUE;
        }
        if (attribute.getVersion() != null) {
            return new VersionText(attribute.getVersion());
        }
        return Stream.<Object>of(attribute.getInt(), attribute.getBool(), attribute.getString())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(UnknownAttributeType.VALUE);
    }
}
