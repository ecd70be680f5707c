package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;

/** The phase of a JobFlow. Nothing sets Terminating. */
public enum FlowPhase implements WireEnum {
    PENDING("Pending"),
    RUNNING("Running"),
    SUCCEED("Succeed"),
    FAILED("Failed"),
    TERMINATING("Terminating");

    private final String wire;

    FlowPhase(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }
}
