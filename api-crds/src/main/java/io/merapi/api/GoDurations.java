package io.merapi.api;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses and formats durations in Go's syntax: 90s, 1h30m, 1.5s, 300ms. */
public final class GoDurations {
    private static final Pattern TERM =
            Pattern.compile("(\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})(ns|us|µs|μs|ms|s|m|h)");

    private GoDurations() {}

    /** Throws {@link IllegalArgumentException} for malformed text, and beyond Go's range of about 292 years. */
    public static Duration parse(String text) {
        boolean negative = text.startsWith("-");
        String terms = negative || text.startsWith("+") ? text.substring(1) : text;
        if (terms.equals("0")) {
            return Duration.ZERO;
        }
        var nanos = BigInteger.ZERO;
        Matcher term = TERM.matcher(terms);
        int position = 0;
        do {
            if (!term.region(position, terms.length()).lookingAt()) {
                throw new IllegalArgumentException(
                        WireValues.quote(text) + " is not a duration such as 90s, 1h30m or 300ms");
            }
            nanos = nanos.add(new BigDecimal(term.group(1))
                    .multiply(BigDecimal.valueOf(nanosIn(term.group(2))))
                    .toBigInteger());
            position = term.end();
        } while (position < terms.length());
        try {
            return Duration.ofNanos((negative ? nanos.negate() : nanos).longValueExact());
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(WireValues.quote(text) + " is longer than the limit of 292 years", e);
        }
    }

    /** Empty if the text is absent, malformed, or not above 0. */
    public static Optional<Duration> positive(@Nullable String text) {
        try {
            return Optional.ofNullable(text).map(GoDurations::parse).filter(Duration::isPositive);
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public static String format(Duration duration) {
        if (duration.isNegative()) {
            return "-" + format(duration.negated());
        }
        if (duration.toSeconds() == 0 && !duration.isZero()) {
            long nanos = duration.toNanos();
            return nanos < 1_000
                    ? nanos + "ns"
                    : nanos < 1_000_000 ? decimal(nanos, 3) + "µs" : decimal(nanos, 6) + "ms";
        }
        String hours = duration.toHours() > 0 ? duration.toHours() + "h" : "";
        String minutes = duration.toMinutes() > 0 ? duration.toMinutesPart() + "m" : "";
        return hours + minutes + decimal(duration.toSecondsPart() * 1_000_000_000L + duration.toNanosPart(), 9) + "s";
    }

    private static String decimal(long digits, int scale) {
        return BigDecimal.valueOf(digits, scale).stripTrailingZeros().toPlainString();
    }

    private static long nanosIn(String unit) {
        return switch (unit) {
            case "h" -> 3_600_000_000_000L;
            case "m" -> 60_000_000_000L;
            case "s" -> 1_000_000_000L;
            case "ms" -> 1_000_000L;
            case "ns" -> 1L;
            default -> 1_000L;
        };
    }
}
