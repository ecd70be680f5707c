package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;

/** What a CronJob does when a run is due and an earlier one has not ended. */
public enum ConcurrencyPolicy implements WireEnum {
    ALLOW("Allow"),
    FORBID("Forbid"),
    REPLACE("Replace");

    private final String wire;

    ConcurrencyPolicy(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }
}
