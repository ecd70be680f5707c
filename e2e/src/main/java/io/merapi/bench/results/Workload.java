package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * The workloads of {@code ./dev bench}; docs/reference/performance.md describes them. Those from {@link #CORE} on
 * run in one process, and the others need a control plane.
 */
public enum Workload {
    BURST,
    BIG,
    STUCK,
    LATENCY,
    MANY,
    BACKLOG,
    START,
    CORE,
    TRACE,
    PACKING,
    FAIRNESS;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
