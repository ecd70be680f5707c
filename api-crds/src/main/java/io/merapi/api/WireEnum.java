package io.merapi.api;

import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An enum whose constants have a JSON spelling. Spec fields hold the string and not the enum, so that an unknown value
 * cannot fail a parse.
 */
public interface WireEnum {
    String wire();

    static <E extends WireEnum> Optional<E> find(E[] constants, @Nullable String wire) {
        return Arrays.stream(constants)
                .filter(constant -> constant.wire().equals(wire))
                .findFirst();
    }
}
