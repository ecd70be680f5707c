package io.merapi.controller.core.job;

import java.util.BitSet;
import java.util.StringJoiner;

/** Sets of pod indexes, written as Kubernetes writes completedIndexes: {@code 0-3,7,9-10}. */
final class IndexRanges {
    private IndexRanges() {}

    static String format(BitSet indexes) {
        var text = new StringJoiner(",");
        int first = indexes.nextSetBit(0);
        while (first >= 0) {
            int last = indexes.nextClearBit(first) - 1;
            text.add(first == last ? Integer.toString(first) : first + "-" + last);
            first = indexes.nextSetBit(last + 1);
        }
        return text.toString();
    }

    /** Leaves out indexes from {@code limit} on. A malformed item is skipped, so that it does not cost the others. */
    static BitSet parse(String text, int limit) {
        var indexes = new BitSet();
        for (String item : text.split(",", -1)) {
            int dash = item.indexOf('-');
            long first = number(dash < 0 ? item : item.substring(0, dash));
            long last = Math.min(number(item.substring(dash + 1)), limit - 1L);
            if (0 <= first && first <= last) {
                indexes.set((int) first, (int) last + 1);
            }
        }
        return indexes;
    }

    private static long number(String digits) {
        try {
            return digits.isEmpty() ? -1 : Long.parseLong(digits.strip());
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
