package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The state of a queue. Only an Open queue accepts new jobs. */
public enum QueueState implements WireEnum {
    OPEN("Open"),
    CLOSING("Closing"),
    CLOSED("Closed"),
    UNKNOWN("Unknown");

    private final String wire;

    QueueState(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    /** A Closing queue counts too: it accepts no jobs, and no queue below it can be opened. */
    public static boolean isClosedOrClosing(@Nullable QueueState state) {
        return state == CLOSED || state == CLOSING;
    }

    public static Optional<QueueState> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
