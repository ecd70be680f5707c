package io.merapi.scheduler.cards;

import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Cards that a device plugin offers as several units each, such as NVIDIA's time-slicing. The kubelet picks the unit,
 * and so the card, and does not say which. So any {@code sharedBy} of the node's pods may be on the same card, and the
 * {@code sharedBy} largest bookings together must fit on one. On a node with one card, those are all the bookings.
 *
 * @param memory the bytes of one card, or 0 if that is not known, in which case every pod gets an equal part
 * @param unitGpus what an equal part counts for, where {@link ResourceIndex#ONE_GPU} is a whole GPU
 * @param booked how many units are booked with each amount of memory, the largest first
 */
public record ReplicatedCards(int resource, int sharedBy, long memory, long unitGpus, NavigableMap<Long, Long> booked)
        implements CardSet {
    static ReplicatedCards empty(int resource, int sharedBy, long memory, long unitGpus) {
        return new ReplicatedCards(resource, sharedBy, memory, unitGpus, new TreeMap<>(Comparator.reverseOrder()));
    }

    @Override
    public int copies(long units, CardRequest request) {
        long each = memoryOf(request);
        if (worstCase(each, sharedBy) <= memory) {
            // Further pods of this size cannot make the worst case any worse.
            return request.needsOwnCard() ? 1 : Integer.MAX_VALUE;
        }
        int fitting = 0;
        for (int tooMany = sharedBy; tooMany - fitting > 1; ) {
            int middle = (fitting + tooMany) >>> 1;
            if (worstCase(each, middle) <= memory) {
                fitting = middle;
            } else {
                tooMany = middle;
            }
        }
        return (int) Math.min(fitting / units, request.needsOwnCard() ? 1 : Integer.MAX_VALUE);
    }

    @Override
    public List<CardBooking> options(long units, CardRequest request, CardFilter filter) {
        return filter.allows(resource, 0) && worstCase(memoryOf(request), units) <= memory
                ? List.of(booking(units, request))
                : List.of();
    }

    /** The booking of such a pod, whether or not it fits. One that asks for more than a card counts as that card. */
    CardBooking booking(long units, CardRequest request) {
        long each = Math.min(memory, memoryOf(request));
        long gpus = each == equalPart() ? unitGpus : NodeCards.fractionOf(unitGpus * sharedBy, each, memory);
        return new CardBooking(List.of(
                new CardBooking.Part(resource, 0, units, each, 0, List.of(), ResourceVector.product(gpus, units))));
    }

    @Override
    public ReplicatedCards plus(CardBooking.Part part, int sign) {
        var next = new TreeMap<>(booked);
        next.merge(part.memory(), sign * part.units(), (a, b) -> a + b == 0 ? null : a + b);
        return new ReplicatedCards(resource, sharedBy, memory, unitGpus, next);
    }

    @Override
    public boolean isOverbooked(int card) {
        return worstCase(0, 0) > memory;
    }

    @Override
    public String describe(CardRequest request) {
        return memory == 0
                ? "a part of one card"
                : format(memoryOf(request)) + " of " + Keys.GPU_MEMORY + " on one card";
    }

    @Override
    public String describeTooSmall(CardRequest request) {
        return "have shared cards of " + format(memory) + ", too small for " + format(memoryOf(request));
    }

    private long equalPart() {
        return memory / sharedBy;
    }

    private long memoryOf(CardRequest request) {
        return request.budget() == 0 || memory == 0 ? equalPart() : request.budget();
    }

    /** The most memory that could be booked on one card, with {@code more} further units of {@code each} bytes. */
    private long worstCase(long each, long more) {
        long sum = 0;
        long unitsLeft = sharedBy;
        long added = more;
        for (var entry : booked.entrySet()) {
            if (entry.getKey() < each) {
                long taken = Math.min(unitsLeft, added);
                sum = ResourceVector.sum(sum, ResourceVector.product(taken, each));
                unitsLeft -= taken;
                added = 0;
            }
            long taken = Math.min(unitsLeft, entry.getValue());
            sum = ResourceVector.sum(sum, ResourceVector.product(taken, entry.getKey()));
            unitsLeft -= taken;
        }
        return ResourceVector.sum(sum, ResourceVector.product(Math.min(unitsLeft, added), each));
    }

    /** An equal part is seldom a round number of bytes, so it is shown to the MiB below. */
    private static String format(long bytes) {
        return Quantities.format(Quantities.MEMORY, bytes % 1000 == 0 || bytes < 1 << 20 ? bytes : bytes >> 20 << 20);
    }
}
