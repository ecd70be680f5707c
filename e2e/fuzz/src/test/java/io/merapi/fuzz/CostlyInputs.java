package io.merapi.fuzz;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Text that is small to send and costly to read. */
final class CostlyInputs {
    private CostlyInputs() {}

    /** Each item's # becomes its position. */
    static String repeat(int count, String item, String separator) {
        return IntStream.range(0, count)
                .mapToObj(i -> item.replace("#", Integer.toString(i)))
                .collect(Collectors.joining(separator));
    }

    static String repeat(int count, String item) {
        return repeat(count, item, ",");
    }

    /** Doubles at each of 24 levels, with few enough aliases for the library's own limit. */
    static String aliasBomb() {
        return "a0: &a0 [x, x]\n"
                + IntStream.range(1, 25)
                        .mapToObj(level -> "a%d: &a%<d [*a%d, *a%<d]\n".formatted(level, level - 1))
                        .collect(Collectors.joining());
    }
}
