package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether a network topology limit is required or only preferred. */
public enum TopologyMode implements WireEnum {
    HARD("hard"),
    SOFT("soft");

    private final String wire;

    TopologyMode(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<TopologyMode> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
