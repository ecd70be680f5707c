package io.merapi.api.runlimit;

import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import java.time.Duration;

/** How long one job may run, and which setting decides that. */
public record RunTimeLimit(Duration length, Source source) {
    public enum Source implements WireEnum {
        STATED("stated"),
        ESTIMATE("estimate"),
        DEFAULT("default"),
        MAX("max");

        private final String wire;

        Source(String wire) {
            this.wire = wire;
        }

        @Override
        public String wire() {
            return wire;
        }
    }

    /** Such as {@code 4h0m0s (the default of queue "research")}. */
    public String describe(String queue) {
        String origin = switch (source) {
            case STATED -> "its " + Keys.ACTIVE_DEADLINE;
            case ESTIMATE -> "its running estimate";
            case DEFAULT -> "the default of queue " + WireValues.quote(queue);
            case MAX -> "the most that queue " + WireValues.quote(queue) + " allows";
        };
        return GoDurations.format(length) + " (" + origin + ")";
    }
}
