package io.merapi.api.queuepolicy;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;

/** When a pod that is marked as not preemptable is safe from eviction. */
public enum NonPreemptable implements WireEnum {
    ALWAYS("Always"),
    WITHIN_SHARE("WithinShare");

    private final String wire;

    NonPreemptable(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }
}
