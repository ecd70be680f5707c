package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** {@link #CORE} and {@link #TRACE} are of the scheduler's core alone; the others each need a control plane. */
public enum Workload {
    BURST,
    BIG,
    STUCK,
    LATENCY,
    MANY,
    BACKLOG,
    START,
    CORE,
    TRACE;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
