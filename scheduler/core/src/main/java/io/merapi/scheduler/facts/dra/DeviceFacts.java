package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.Device;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceAttribute;
import io.merapi.api.WireValues;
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
 * @param supported false if the device has counters, taints or shared capacity, which this scheduler does not support
 */
public record DeviceFacts(
        DeviceId id, Map<String, Object> attributes, Map<String, String> capacity, boolean supported) {
    /** A version attribute. It is kept as text, because constraints compare the text and only selectors parse it. */
    public record VersionText(String text) {}

    /** A value of a type that is newer than this scheduler. */
    public enum UnknownAttributeType {
        VALUE
    }

    static DeviceFacts of(String driver, String pool, Device device) {
        var attributes = new TreeMap<String, Object>();
        WireValues.mapOrEmpty(device.getAttributes())
                .forEach((name, value) -> attributes.put(qualified(driver, name), valueOf(value)));
        var capacity = new TreeMap<String, String>();
        WireValues.mapOrEmpty(device.getCapacity())
                .forEach((name, amount) -> capacity.put(
                        qualified(driver, name),
                        amount == null || amount.getValue() == null
                                ? "0"
                                : amount.getValue().toString()));
        boolean supported = WireValues.listOrEmpty(device.getConsumesCounters()).isEmpty()
                && !Boolean.TRUE.equals(device.getAllowMultipleAllocations())
                && WireValues.listOrEmpty(device.getTaints()).stream()
                        .allMatch(taint -> "None".equals(taint.getEffect()));
        return new DeviceFacts(
                new DeviceId(driver, pool, WireValues.textOr(device.getName(), "")),
                Map.copyOf(attributes),
                Map.copyOf(capacity),
                supported);
    }

    /** Interned, since thousands of devices repeat a few names. */
    private static String qualified(String driver, String name) {
        return (name.contains("/") ? name : driver + "/" + name).intern();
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
