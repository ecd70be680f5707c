package io.merapi.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;

/** What holds of every parser. */
public final class Oracle {
    /** A message that grew with its input would carry a flood on into a log or a status. */
    private static final int LONGEST_MESSAGE = 2_000;

    private Oracle() {}

    public interface Parse<T> {
        T run() throws Exception;
    }

    /** The result, or nothing if the parser refused in the documented way and said why. Anything else is a fault. */
    public static <T> Optional<T> accepted(Class<? extends Exception> refusal, Parse<T> parse) {
        try {
            return Optional.of(parse.run());
        } catch (Exception e) {
            if (!refusal.isInstance(e) || e instanceof NumberFormatException) {
                throw new AssertionError("a refusal must be a " + refusal.getSimpleName() + " of our own", e);
            }
            assertClear(e.getMessage());
            return Optional.empty();
        }
    }

    public static void assertClear(String message) {
        assertThat(message).isNotBlank().hasSizeLessThan(LONGEST_MESSAGE);
    }
}
