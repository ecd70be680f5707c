package io.merapi.scheduler.pastuse;

/**
 * What a queue, or a branch of the queue tree, has used of one resource. Both figures are divided by its weight and by
 * what the cluster has of the resource, so they can be compared between queues and between resources.
 *
 * @param past the decayed use, in seconds
 * @param rate what its bound pods use now
 */
public record Standing(double past, double rate, double weight) {
    /** Use decays towards zero without reaching it. Less than this counts as none. */
    private static final double NEGLIGIBLE = 1e-9;

    public boolean hasUsedNothing() {
        return past < NEGLIGIBLE;
    }

    /** Whether its past use is more than that multiple of the other's. */
    public boolean exceeds(Standing other, double factor) {
        return !hasUsedNothing() && past > other.past * factor;
    }
}
