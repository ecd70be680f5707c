package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * The systems that are compared, in the order in which they run. Merapi runs right after the floor and before the
 * others, so that the machine's speed drifts little within a ratio.
 *
 * <p>The floor is a client that creates and binds pods itself, with no scheduler. Its time is what the API server alone
 * costs.
 */
public enum MeasuredSystem {
    FLOOR,
    MERAPI_JVM,
    MERAPI_NATIVE,
    KUBE_SCHEDULER,
    VOLCANO_TUNED,
    VOLCANO_STOCK;

    public boolean isMerapi() {
        return this == MERAPI_JVM || this == MERAPI_NATIVE;
    }

    public boolean isVolcano() {
        return this == VOLCANO_TUNED || this == VOLCANO_STOCK;
    }

    /** The floor and kube-scheduler are given bare pods instead. */
    public boolean acceptsVolcanoJobs() {
        return isMerapi() || isVolcano();
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
