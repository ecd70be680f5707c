package io.merapi.api;

import java.util.Arrays;
import java.util.BitSet;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Parses and formats sets of pod indexes in the syntax of a Job's completedIndexes: {@code 0-3,7,9-10}. */
public final class IndexRanges {
    private record Range(long first, long last) {}

    private IndexRanges() {}

    public static String format(BitSet indexes) {
        var text = new StringJoiner(",");
        int first = indexes.nextSetBit(0);
        while (first >= 0) {
            int last = indexes.nextClearBit(first) - 1;
            text.add(first == last ? Integer.toString(first) : first + "-" + last);
            first = indexes.nextSetBit(last + 1);
        }
        return text.toString();
    }

    /** Leaves out indexes from {@code limit} on. */
    public static BitSet parse(String text, int limit) {
        var indexes = new BitSet();
        ranges(text)
                .filter(range -> range.first() < limit)
                .forEach(range -> indexes.set((int) range.first(), (int) Math.min(range.last(), limit - 1L) + 1));
        return indexes;
    }

    public static boolean contains(String text, int index) {
        return ranges(text).anyMatch(range -> range.first() <= index && index <= range.last());
    }

    /** A malformed item is skipped, and the other items still count. */
    private static Stream<Range> ranges(String text) {
        return Arrays.stream(text.split(",", -1))
                .map(item -> {
                    int dash = item.indexOf('-');
                    return new Range(
                            number(dash < 0 ? item : item.substring(0, dash)), number(item.substring(dash + 1)));
                })
                .filter(range -> 0 <= range.first() && range.first() <= range.last());
    }

    private static long number(String digits) {
        try {
            return digits.isEmpty() ? -1 : Long.parseLong(digits.strip());
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
