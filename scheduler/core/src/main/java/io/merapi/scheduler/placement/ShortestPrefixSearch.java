package io.merapi.scheduler.placement;

import java.util.function.BooleanSupplier;
import java.util.function.IntUnaryOperator;

/** Finds how far down a list of removals one must go for a gang to fit, at a cost that follows that length and not the list's. */
public final class ShortestPrefixSearch {
    private ShortestPrefixSearch() {}

    /**
     * Ends at the shortest prefix that will do, and returns its length, or -1 if none does.
     *
     * @param seek makes just so many removals, or all if there are fewer, and says how many
     */
    public static int find(IntUnaryOperator seek, BooleanSupplier fits) {
        int failed = -1;
        int enough = seek.applyAsInt(0);
        while (!fits.getAsBoolean()) {
            failed = enough;
            enough = seek.applyAsInt(Math.max(1, 2 * enough));
            if (enough == failed) {
                return -1;
            }
        }
        while (enough - failed > 1) {
            int middle = seek.applyAsInt((failed + enough) >>> 1);
            if (fits.getAsBoolean()) {
                enough = middle;
            } else {
                failed = middle;
            }
        }
        return seek.applyAsInt(enough);
    }
}
