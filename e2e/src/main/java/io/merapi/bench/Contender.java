package io.merapi.bench;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** What is measured, in an order that puts Merapi close in time to what it is compared with. */
public enum Contender {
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
    boolean takesJobs() {
        return isMerapi() || isVolcano();
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
