package io.merapi.scheduler.facts.dra;

import io.merapi.api.WireValues;
import org.jspecify.annotations.Nullable;

/** A taint on a device, from its ResourceSlice or from a DeviceTaintRule. */
public record DeviceTaintFacts(String key, String value, String effect) {
    static DeviceTaintFacts of(@Nullable String key, @Nullable String value, @Nullable String effect) {
        return new DeviceTaintFacts(
                WireValues.textOr(key, ""), WireValues.textOr(value, ""), WireValues.textOr(effect, ""));
    }

    /** The effect None only informs, and the API says to treat unknown effects like it. */
    public boolean preventsAllocation() {
        return effect.equals("NoSchedule") || evictsPods();
    }

    public boolean evictsPods() {
        return effect.equals("NoExecute");
    }

    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }
}
