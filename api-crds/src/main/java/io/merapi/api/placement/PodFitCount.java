package io.merapi.api.placement;

/** Counts how many pods fit in some capacity, by their resource requests. */
public final class PodFitCount {

    private PodFitCount() {}

    /**
     * How many pods with this request fit in the capacity. Both arrays list the resources in the same order, and a
     * resource beyond the end of {@code capacity} is 0. A pod that requests nothing fits {@code Integer.MAX_VALUE}
     * times.
     */
    public static int podsThatFit(long[] request, long[] capacity) {
        long pods = Integer.MAX_VALUE;
        for (int resource = 0; resource < request.length; resource++) {
            if (request[resource] > 0) {
                pods = Math.min(pods, (resource < capacity.length ? capacity[resource] : 0) / request[resource]);
            }
        }
        return (int) Math.max(0, pods);
    }
}
