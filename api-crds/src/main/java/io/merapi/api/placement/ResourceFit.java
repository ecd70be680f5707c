package io.merapi.api.placement;

/** Whether pods fit on nodes by their resource requests, and the wording of the message when they never could. */
public final class ResourceFit {
    /** Ends a message about a gang whose total request exceeds the total allocatable of its feasible nodes. */
    public static final String EXCEEDS_ALL_NODES = ", more than the nodes that they may use have in all";

    private ResourceFit() {}

    /**
     * How many pods with this request fit in the capacity. Both arrays list the resources in the same order, and a resource beyond
     * the end of {@code capacity} is 0. A pod that requests nothing fits {@code Integer.MAX_VALUE} times.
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

    /**
     * Ends a message about a pod that requests more of one resource than any feasible node has.
     *
     * @param largest the most that one of those nodes has
     * @param largestText that amount as the message shows it
     */
    public static String exceedsLargestNode(long largest, String largestText) {
        return largest == 0
                ? ", and no node that it may use has any"
                : ", and the largest node that it may use has " + largestText;
    }

    /** Starts a message about a gang that is too large. */
    public static String gangOf(long pods) {
        return pods + " pods must start together";
    }
}
