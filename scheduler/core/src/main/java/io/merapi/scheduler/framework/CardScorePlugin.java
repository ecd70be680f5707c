package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;

/**
 * Scores one way of putting a pod on equal nodes, and so chooses both the node and its shared cards. The result is
 * cached, so it may depend only on the arguments, the plugin's settings and its {@link #version}.
 *
 * <p>The scores of all such plugins are added. The pod gets the booking with the highest sum, or the first of equals.
 * That sum is added to the node's other scores. Switch: {@code enableNodeOrder}.
 */
public non-sealed interface CardScorePlugin extends Plugin {
    /**
     * By convention 0 to 100, times the plugin's weight. The bucket does not include the pod. The booking is {@link
     * CardBooking#NONE} if the pod uses no shared card there.
     */
    double score(Shape pod, NodeBucket nodes, CardBooking booking);

    /**
     * A plugin whose scores depend on other data raises this number when that data changes. All nodes are then scored
     * again for the pod, so it must rise rarely, and only between cycles.
     */
    default long version(Shape pod) {
        return 0;
    }
}
