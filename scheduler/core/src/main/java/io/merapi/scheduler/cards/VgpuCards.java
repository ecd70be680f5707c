package io.merapi.scheduler.cards;

import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Cards under Volcano's vGPU contract. The scheduler chooses each container's cards, so the use of each card is known
 * exactly.
 *
 * @param used what is booked on each card of the layout
 */
public record VgpuCards(int resource, VgpuNode.Layout layout, List<Usage> used) implements CardSet {
    /** What is booked on one card. {@code users} counts containers. */
    public record Usage(int users, long memory, int cores) {
        static final Usage NONE = new Usage(0, 0, 0);
    }

    /** Two cards in the same state are interchangeable. */
    private record CardState(VgpuCard card, Usage usage) {}

    static VgpuCards empty(int resource, VgpuNode.Layout layout) {
        return new VgpuCards(
                resource, layout, Collections.nCopies(layout.cards().size(), Usage.NONE));
    }

    @Override
    public int copies(long units, CardRequest request) {
        return request.vgpu() == null ? 0 : copies(request.vgpu(), request.needsOwnCard());
    }

    /** A container uses a card at most once, so n containers can use no card more than n times. */
    private int copies(VgpuRequest container, boolean oneOnEachCard) {
        long[] onCard = new long[used.size()];
        Arrays.setAll(onCard, card -> Math.min(oneOnEachCard ? 1 : Integer.MAX_VALUE, copiesOn(card, container)));
        Arrays.sort(onCard);
        long total = Arrays.stream(onCard).sum();
        long copies = container.cards() > onCard.length ? 0 : Integer.MAX_VALUE;
        for (int leftOut = 0; leftOut < container.cards() && copies > 0; leftOut++) {
            copies = Math.min(copies, total / (container.cards() - leftOut));
            total -= onCard[onCard.length - 1 - leftOut];
        }
        return (int) copies;
    }

    private long copiesOn(int position, VgpuRequest container) {
        VgpuCard card = layout.cards().get(position);
        Usage usage = used.get(position);
        long coresLeft = (long) VgpuRequest.ALL_CORES - usage.cores();
        if (!card.healthy() || coresLeft <= 0 || (container.cores() >= VgpuRequest.ALL_CORES && usage.users() > 0)) {
            return 0;
        }
        long copies = Math.min(
                (long) card.slots() - usage.users(),
                (card.memory() - usage.memory()) / Math.max(1, container.memoryOn(card)));
        return Math.max(0, container.cores() == 0 ? copies : Math.min(copies, coresLeft / container.cores()));
    }

    /**
     * A pod that needs one card gets an option for each state that a card is in. Listing every combination of several
     * cards would cost too much, so such a pod gets the last cards, the fullest and the least shared. Without a score
     * the first option is taken, which has the last cards, as in Volcano.
     */
    @Override
    public List<CardBooking> options(long units, CardRequest request, CardFilter filter) {
        VgpuRequest container = request.vgpu();
        if (container == null) {
            return List.of();
        }
        List<Integer> fitting = new ArrayList<>();
        for (int card = 0; card < used.size(); card++) {
            if (copiesOn(card, container) > 0 && filter.allows(resource, card)) {
                fitting.add(card);
            }
        }
        if (container.cards() == 1) {
            Set<CardState> seen = new HashSet<>();
            return fitting.reversed().stream()
                    .filter(card -> seen.add(new CardState(layout.cards().get(card), used.get(card))))
                    .map(card -> new CardBooking(List.of(part(card, container))))
                    .toList();
        }
        return Stream.<Comparator<Integer>>of(
                        Comparator.reverseOrder(),
                        Comparator.comparingLong(card -> -used.get(card).memory()),
                        Comparator.comparingInt(card -> used.get(card).users()))
                .filter(_ -> fitting.size() >= container.cards())
                .map(order -> new CardBooking(fitting.stream()
                        .sorted(order)
                        .limit(container.cards())
                        .map(card -> part(card, container))
                        .toList()))
                .distinct()
                .toList();
    }

    /** The booking of a pod that has its cards. Cards that the node does not have any more are left out. */
    CardBooking booking(List<AssignedVgpu> assigned, List<String> uuids) {
        return new CardBooking(assigned.stream()
                .filter(each -> uuids.contains(each.uuid()))
                .map(each -> part(uuids.indexOf(each.uuid()), each.container(), each.memory(), each.cores()))
                .toList());
    }

    private CardBooking.Part part(int card, VgpuRequest container) {
        return part(
                card, container.container(), container.memoryOn(layout.cards().get(card)), container.cores());
    }

    /** A part counts by its memory, except that one with all the cores keeps every other pod off the card. */
    private CardBooking.Part part(int card, int container, long memory, int cores) {
        long size = layout.cards().get(card).memory();
        long booked = Math.clamp(memory, 0, size);
        long gpus = cores >= VgpuRequest.ALL_CORES
                ? ResourceIndex.ONE_GPU
                : NodeCards.fractionOf(ResourceIndex.ONE_GPU, booked, size);
        return new CardBooking.Part(
                resource, card, container, 1, booked, Math.clamp(cores, 0, VgpuRequest.ALL_CORES), gpus);
    }

    @Override
    public VgpuCards plus(CardBooking.Part part, int sign) {
        Usage[] next = used.toArray(Usage[]::new);
        Usage before = next[part.card()];
        next[part.card()] = new Usage(
                before.users() + sign, before.memory() + sign * part.memory(), before.cores() + sign * part.cores());
        return new VgpuCards(resource, layout, List.of(next));
    }

    @Override
    public boolean isOverbooked(int position) {
        VgpuCard card = layout.cards().get(position);
        Usage usage = used.get(position);
        return usage.users() > card.slots() || usage.memory() > card.memory() || usage.cores() > VgpuRequest.ALL_CORES;
    }

    @Override
    public String describe(CardRequest request) {
        return request.vgpu() == null ? "a card" : describe(request.vgpu());
    }

    private String describe(VgpuRequest container) {
        String memory = container.memoryPercent() > 0
                ? container.memoryPercent() + "% of the memory"
                : container.memory() > 0 ? container.memory() + " " + layout.memoryResource() : "all the memory";
        return memory
                + (container.cores() > 0 ? " and " + container.cores() + " " + layout.coresResource() : "")
                + (container.cards() == 1 ? " on one card" : " on each of " + container.cards() + " cards");
    }

    @Override
    public String describeTooSmall(CardRequest request) {
        return "have no healthy vGPU cards that could give " + describe(request);
    }
}
