package io.merapi.scheduler.config;

import java.time.Duration;
import java.util.Locale;

/**
 * The {@code metrics} section: where the measured load of the nodes is read. The last four components apply only to
 * Elasticsearch, and are empty unless given.
 */
public record NodeMetricsSettings(
        Type type,
        String address,
        Duration interval,
        boolean skipTlsVerification,
        String index,
        String username,
        String password,
        String hostnameField) {
    /** The kind of server that is queried. */
    public enum Type {
        PROMETHEUS,
        PROMETHEUS_ADAPTOR,
        ELASTICSEARCH
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return type.name().toLowerCase(Locale.ROOT);
    }
}
