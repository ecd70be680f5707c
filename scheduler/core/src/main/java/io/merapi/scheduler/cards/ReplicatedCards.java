package io.merapi.scheduler.cards;

import io.merapi.api.Keys;
import io.merapi.api.gpu.ReplicaBookings;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/**
 * Cards that a device plugin offers as several units each, such as NVIDIA's time-slicing. The kubelet picks the card, so
 * all of a node's cards count as card 0.
 *
 * @param unitGpus what an equal part counts for, where {@link ResourceIndex#ONE_GPU} is a whole GPU
 */
public record ReplicatedCards(int resource, long unitGpus, ReplicaBookings bookings) implements CardSet {
    /** How many units are one card. */
    public int sharedBy() {
        return bookings.sharedBy();
    }

    @Override
    public int copies(long units, CardRequest request) {
        return Math.min(bookings.podsThatFit(request.budget(), units), request.needsOwnCard() ? 1 : Integer.MAX_VALUE);
    }

    @Override
    public List<CardBooking> options(long units, CardRequest request, CardFilter filter) {
        return filter.allows(resource, 0) && copies(units, request) > 0 ? List.of(booking(units, request)) : List.of();
    }

    /** The booking of such a pod, whether or not it fits. One that asks for more than a card counts as that card. */
    CardBooking booking(long units, CardRequest request) {
        long each = Math.min(bookings.memory(), bookings.bytesFor(request.budget()));
        long gpus = each == bookings.equalPart()
                ? unitGpus
                : NodeCards.fractionOf(unitGpus * sharedBy(), each, bookings.memory());
        return new CardBooking(List.of(
                new CardBooking.Part(resource, 0, units, each, 0, List.of(), ResourceVector.product(gpus, units))));
    }

    @Override
    public ReplicatedCards plus(CardBooking.Part part, int sign) {
        return new ReplicatedCards(resource, unitGpus, bookings.plus(part.memory(), sign * part.units()));
    }

    @Override
    public boolean isOverbooked(int card) {
        return bookings.isOverbooked();
    }

    @Override
    public String describe(CardRequest request) {
        return bookings.memory() == 0
                ? "a part of one card"
                : format(bookings.bytesFor(request.budget())) + " of " + Keys.GPU_MEMORY + " on one card";
    }

    @Override
    public String describeTooSmall(CardRequest request) {
        return "have shared cards of " + format(bookings.memory()) + ", too small for "
                + format(bookings.bytesFor(request.budget()));
    }

    /** An equal part is seldom a round number of bytes, so it is shown to the MiB below. */
    private static String format(long bytes) {
        return Quantities.format(Quantities.MEMORY, bytes % 1000 == 0 || bytes < 1 << 20 ? bytes : bytes >> 20 << 20);
    }
}
