package io.merapi.fuzz.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;

/** The checks that apply to every parser: it may only throw its documented exception, with a short message. */
public final class ParserContract {
    /** A message that grows with its input would copy a huge input into a log or a status. */
    private static final int MAX_MESSAGE_LENGTH = 2_000;

    private ParserContract() {}

    public interface ParserCall<T> {
        T run() throws Exception;
    }

    /**
     * Returns the result, or empty if the parser threw {@code rejectionType} with a short message. Any other exception
     * fails the test.
     */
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
