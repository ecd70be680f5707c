package io.merapi.bench.results;

import java.math.BigDecimal;
import java.math.MathContext;

/** Formats numbers with three significant digits, since a benchmark is no more precise than that. */
final class NumberFormats {
    private NumberFormats() {}

    static String plain(double value) {
        return Double.isFinite(value)
                ? BigDecimal.valueOf(value)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString()
                : "";
    }

    static String seconds(double seconds) {
        if (Double.isNaN(seconds)) {
            return "";
        }
        return seconds >= 1
                ? plain(seconds) + " s"
                : seconds >= 1e-3 ? plain(seconds * 1e3) + " ms" : plain(seconds * 1e6) + " µs";
    }
}
