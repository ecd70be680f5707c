package io.merapi.api;

import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A constant with a spelling on the wire. Fields hold the spelling, so a value that is new to us cannot fail a parse. */
public interface WireEnum {
    String wire();

    static <E extends WireEnum> Optional<E> find(E[] constants, @Nullable String wire) {
        return Arrays.stream(constants)
                .filter(constant -> constant.wire().equals(wire))
                .findFirst();
    }
}
