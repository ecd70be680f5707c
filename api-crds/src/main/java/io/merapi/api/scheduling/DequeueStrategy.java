package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonValue;
import io.merapi.api.WireEnum;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a queue does when its first job cannot start. */
public enum DequeueStrategy implements WireEnum {
    FIFO("fifo"),
    TRAVERSE("traverse");

    private final String wire;

    DequeueStrategy(String wire) {
        this.wire = wire;
    }

    @Override
    @JsonValue
    public String wire() {
        return wire;
    }

    public static Optional<DequeueStrategy> of(@Nullable String wire) {
        return WireEnum.find(values(), wire);
    }
}
