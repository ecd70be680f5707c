package io.merapi.api.resources;

import java.util.Locale;

/**
 * The names under which queues count the devices of Dynamic Resource Allocation, as in Volcano: {@code
 * deviceclass/CLASS} for their number, and {@code DIMENSION.deviceclass/CLASS} for one of their capacities.
 */
public final class DeviceResources {
    private static final String COUNT_PREFIX = "deviceclass/";
    private static final String CAPACITY_SEPARATOR = "." + COUNT_PREFIX;

    private DeviceResources() {}

    public static String count(String deviceClass) {
        return COUNT_PREFIX + deviceClass;
    }

    public static String capacity(String dimension, String deviceClass) {
        return dimension + CAPACITY_SEPARATOR + deviceClass;
    }

    public static boolean isDevice(String resource) {
        return isCount(resource) || isCapacity(resource);
    }

    public static boolean isCount(String resource) {
        return resource.startsWith(COUNT_PREFIX);
    }

    public static boolean isCapacity(String resource) {
        return resource.contains(CAPACITY_SEPARATOR);
    }

    /** A driver does not say what unit a capacity has, so its name must tell. */
    static boolean isMemory(String resource) {
        return isCapacity(resource)
                && resource.substring(0, resource.indexOf(CAPACITY_SEPARATOR))
                        .toLowerCase(Locale.ROOT)
                        .contains(Quantities.MEMORY);
    }

    /** The DeviceClass that a device resource is of. */
    public static String classOf(String resource) {
        return resource.substring(resource.lastIndexOf('/') + 1);
    }
}
