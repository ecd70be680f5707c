package io.merapi.fuzz.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;

/** What holds of every parser. */
public final class ParserContract {
    /** A message that grew with its input would carry a flood on into a log or a status. */
    private static final int MAX_MESSAGE_LENGTH = 2_000;

    private ParserContract() {}

    public interface ParserCall<T> {
        T run() throws Exception;
    }

    /** The result, or nothing if the parser refused in the documented way and said why. Anything else is a fault. */
    public static <T> Optional<T> parseOrReject(Class<? extends Exception> rejectionType, ParserCall<T> parserCall) {
        try {
            return Optional.of(parserCall.run());
        } catch (Exception e) {
            if (!rejectionType.isInstance(e) || e instanceof NumberFormatException) {
                throw new AssertionError("a refusal must be a " + rejectionType.getSimpleName() + " of our own", e);
            }
            assertShortMessage(e.getMessage());
            return Optional.empty();
        }
    }

    public static void assertShortMessage(String message) {
        assertThat(message).isNotBlank().hasSizeLessThan(MAX_MESSAGE_LENGTH);
    }
}
