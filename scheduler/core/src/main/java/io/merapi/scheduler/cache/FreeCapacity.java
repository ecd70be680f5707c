package io.merapi.scheduler.cache;

import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardFilter;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/**
 * What is free on one node: its resources, and its shared cards. It is immutable, so a search can try pods on it
 * without changing the cache.
 *
 * @param resources may be negative where reservations or a preemptor's assignments exceed the node
 */
public record FreeCapacity(ResourceVector resources, NodeCards cards) {
    public boolean fits(Shape pod) {
        return pod.request().fitsIn(resources) && cards.copies(pod.request(), pod.cards()) > 0;
    }

    /** How many pods of one gang fit.   */
    public int copies(Shape pod) {
        int copies = pod.request().copiesIn(resources);
        return copies == 0 ? 0 : Math.min(copies, cards.copies(pod.request(), pod.cards()));
    }

    /** The ways in which such a pod fits on the cards. It does not look at the other resources. */
    public List<CardBooking> cardOptions(Shape pod, CardFilter filter) {
        return cards.options(pod.request(), pod.cards(), filter);
    }

    /** What would be free with such a pod added. */
    public FreeCapacity with(Shape pod, CardBooking booking) {
        return new FreeCapacity(resources.minus(cards.charge(pod.request(), booking)), cards.plus(booking, 1));
    }

    /** What would be free with the assignment gone. */
    public FreeCapacity without(Assignment assignment) {
        return new FreeCapacity(resources.plus(assignment.request()), cards.plus(assignment.booking(), -1));
    }
}
