package io.merapi.scheduler.plugins.fragmentation;

import java.util.Arrays;

/**
 * What is free on one node's cards of one resource. Whole GPUs, replicas and vGPU cards are all reduced to this.
 *
 * @param whole the number of unused cards
 * @param parts the free fraction of each card that is partly used
 */
@SuppressWarnings("ArrayRecordComponent") // It is read for every score, and never compared.
record FreeCards(long whole, double[] parts) {
    private static final double[] NO_PARTS = {};

    static FreeCards ofWholeGpus(long free) {
        return new FreeCards(free, NO_PARTS);
    }

    /** {@code free} is as {@link CardFractions#free} returns it. */
    static FreeCards ofShared(double[] free) {
        double[] parts = new double[free.length];
        int partlyUsed = 0;
        int whole = 0;
        for (double fraction : free) {
            if (fraction >= 1) {
                whole++;
            } else if (fraction > 0) {
                parts[partlyUsed++] = fraction;
            }
        }
        return new FreeCards(whole, Arrays.copyOf(parts, partlyUsed));
    }
}
