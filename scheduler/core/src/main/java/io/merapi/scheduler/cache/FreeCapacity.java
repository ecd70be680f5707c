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
        return least(pod).fitsIn(resources) && cards.copies(pod.request(), pod.cards()) > 0;
    }

    /** How many pods of one gang fit.   */
    public int copies(Shape pod) {
        int copies = least(pod).copiesIn(resources);
        return copies == 0 ? 0 : Math.min(copies, cards.copies(pod.request(), pod.cards()));
    }

    /** What must be free. A pod's requests leave out its further vGPU cards, and a percentage of their memory. */
    private ResourceVector least(Shape pod) {
        return !cards.mayExceedAllocatable()
                ? pod.request()
                : cardOptions(pod, CardFilter.ANY).stream()
                        .findFirst()
                        .map(booking -> cards.charge(pod.request(), booking))
                        .orElse(pod.request());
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
