package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;

/** Whether a JobFlow's jobs are kept or deleted once it has succeeded. */
public enum RetainPolicy implements WireEnum {
    RETAIN("retain"),
    DELETE("delete");

    private final String wire;

    RetainPolicy(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }
}
