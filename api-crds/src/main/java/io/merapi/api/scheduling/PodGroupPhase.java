package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The phase of a PodGroup. */
public enum PodGroupPhase implements WireEnum {
    PENDING("Pending"),
    INQUEUE("Inqueue"),
    RUNNING("Running"),
    UNKNOWN("Unknown"),
    COMPLETED("Completed");

    private final String wire;

    PodGroupPhase(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<PodGroupPhase> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
