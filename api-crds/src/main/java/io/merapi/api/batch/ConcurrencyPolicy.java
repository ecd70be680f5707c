package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireName;

/** What a CronJob does when a run is due and an earlier one has not ended. */
public enum ConcurrencyPolicy implements WireName {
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
