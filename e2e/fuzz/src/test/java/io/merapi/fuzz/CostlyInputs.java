package io.merapi.fuzz;

import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates text that is small to send but expensive to parse. */
final class CostlyInputs {
    private CostlyInputs() {}

    /** Joins {@code count} copies of the item. A # in it is replaced by the index of the copy. */
    static String repeat(int count, String item, String separator) {
        return IntStream.range(0, count)
                .mapToObj(i -> item.replace("#", Integer.toString(i)))
                .collect(Collectors.joining(separator));
    }

    static String repeat(int count, String item) {
        return repeat(count, item, ",");
    }

    /**
     * YAML whose expanded size doubles at each of 24 levels, with few enough aliases to pass the YAML library's own
     * limit.
     */
    static String aliasBomb() {
        return "a0: &a0 [x, x]\n"
                + IntStream.range(1, 25)
                        .mapToObj(level -> "a%d: &a%<d [*a%d, *a%<d]\n".formatted(level, level - 1))
                        .collect(Collectors.joining());
    }
}
