package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What is measured, in an order that puts Merapi close in time to what it is compared with. */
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

    /** The others are given bare pods. */
    public boolean acceptsVolcanoJobs() {
        return isMerapi() || isVolcano();
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
