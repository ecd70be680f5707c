package io.merapi.scheduler.placement;

import java.util.function.BooleanSupplier;
import java.util.function.IntUnaryOperator;

/**
 * Finds how many pods from the start of a list must be removed for a gang to fit. It doubles and then bisects, so its
 * cost depends on the answer and not on the length of the list.
 */
public final class FewestRemovalsSearch {
    private FewestRemovalsSearch() {}

    /**
     * Returns the length of the shortest prefix that is enough, and leaves that prefix removed. Returns -1 if the whole
     * list is not enough.
     *
     * @param seek makes exactly that many pods removed, or all if there are fewer, and returns how many are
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
