package io.merapi.api.placement;

/**
 * The parts of the messages for a pod or gang that is too large for the nodes, which admission and the scheduler word
 * alike.
 */
public final class TooLargeForNodesMessages {
    /** Ends a message about a gang whose total request exceeds the total allocatable of its feasible nodes. */
    public static final String EXCEEDS_ALL_NODES = ", more than the nodes that they may use have in all";

    private TooLargeForNodesMessages() {}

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
