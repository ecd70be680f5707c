package io.merapi.scheduler.facts.dra;

/** Names a device throughout the cluster. */
public record DeviceId(String driver, String pool, String name) {
    /** The name of an attribute or a capacity with its domain, which is the driver's if the name has none. */
    public String qualified(String name) {
        return name.contains("/") ? name : driver + "/" + name;
    }

    /** Names the device's pool throughout the cluster. */
    public String qualifiedPool() {
        return driver + "/" + pool;
    }

    @Override
    public String toString() {
        return driver + "/" + pool + "/" + name;
    }
}
