package io.merapi.scheduler.facts.dra;

/** Names a device throughout the cluster. */
public record DeviceId(String driver, String pool, String name) {
    @Override
    public String toString() {
        return driver + "/" + pool + "/" + name;
    }
}
