package io.merapi.sandbox.config;

import io.merapi.api.Names;
import io.merapi.sandbox.host.SandboxException;
import java.util.Arrays;
import java.util.List;

/** Parses a command-line argument into the enum constant whose {@code toString()} it equals. */
public final class EnumArguments {
    private EnumArguments() {}

    public static <E extends Enum<E>> E parse(Class<E> kind, String name) {
        List<String> names =
                Arrays.stream(kind.getEnumConstants()).map(Enum::toString).toList();
        if (!names.contains(name)) {
            throw new SandboxException(
                    "\"" + name + "\" is none of " + String.join(", ", names) + Names.didYouMean(name, names));
        }
        return kind.getEnumConstants()[names.indexOf(name)];
    }
}
