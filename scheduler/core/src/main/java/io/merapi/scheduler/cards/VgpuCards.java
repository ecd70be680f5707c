package io.merapi.scheduler.cards;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuRequest;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.scheduler.config.VgpuSettings;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Cards under Volcano's vGPU contract. The scheduler chooses each pod's cards, so the use of each card is known
 * exactly. Only a pod with one container that asks for cards can be placed, because the device plugin serves no other.
 *
 * @param used what is booked on each card of the layout
 */
public record VgpuCards(int resource, VgpuLayout layout, List<Usage> used) implements CardSet {
    /**
     * What is booked on one card.
     *
     * @param users how many containers have it
     * @param soleUsers how many of those asked for all its cores, and so for the card alone
     * @param exclusiveRules the position of each of the GPUExclusiveRules, once for each pod here that matches it
     */
    public record Usage(int users, long memory, int cores, int soleUsers, List<Integer> exclusiveRules) {
        static final Usage NONE = new Usage(0, 0, 0, 0, List.of());

        Usage plus(CardBooking.Part part, int sign) {
            List<Integer> rules = exclusiveRules;
            if (!part.exclusiveRules().isEmpty()) {
                rules = new ArrayList<>(rules);
                part.exclusiveRules().forEach(sign > 0 ? rules::add : rules::remove);
                Collections.sort(rules);
            }
            return new Usage(
                    users + sign,
                    memory + sign * part.memory(),
                    cores + sign * part.cores(),
                    soleUsers + (part.cores() == VgpuCard.CORES ? sign : 0),
                    rules);
        }
    }

    /** Two cards in the same state are interchangeable. */
    private record CardState(VgpuCard card, Usage usage) {}

    static VgpuCards empty(int resource, VgpuLayout layout) {
        return new VgpuCards(
                resource, layout, Collections.nCopies(layout.cards().size(), Usage.NONE));
    }

    @Override
    public int copies(long units, CardRequest request) {
        return canPlace(request)
                ? request.vgpu()
                        .getFirst()
                        .copiesOn(IntStream.range(0, used.size()).mapToLong(card -> copiesOn(card, request)))
                : 0;
    }

    private boolean canPlace(CardRequest request) {
        return layout.unusableReason() == null && request.vgpu().size() == 1;
    }

    private long copiesOn(int card, CardRequest request) {
        Usage usage = used.get(card);
        long copies = request.vgpu()
                .getFirst()
                .copiesOn(layout.cards().get(card), usage.users(), usage.memory(), usage.cores());
        if (request.exclusiveRules().isEmpty()) {
            return request.needsOwnCard() ? Math.min(1, copies) : copies;
        }
        return Collections.disjoint(request.exclusiveRules(), usage.exclusiveRules()) ? Math.min(1, copies) : 0;
    }

    /**
     * The first option is the one that the layout's policy takes. A pod that needs one card also gets an option for
     * each state that a card is in. Listing every combination of several cards would cost too much, so such a pod gets
     * what each policy would take, and the cards with the most room.
     */
    @Override
    public List<CardBooking> options(long units, CardRequest request, CardFilter filter) {
        if (!canPlace(request)) {
            return List.of();
        }
        List<Integer> fitting = IntStream.range(0, used.size())
                .filter(card -> filter.allows(resource, card) && copiesOn(card, request) > 0)
                .boxed()
                .toList();
        int cards = request.vgpu().getFirst().cards();
        if (fitting.size() < cards) {
            return List.of();
        }
        if (cards == 1) {
            Set<CardState> seen = new HashSet<>();
            return fitting.stream()
                    .sorted(order(layout.policy()))
                    .filter(card -> seen.add(new CardState(layout.cards().get(card), used.get(card))))
                    .map(card -> booking(List.of(card), request))
                    .toList();
        }
        Stream<Comparator<Integer>> policies = Stream.concat(
                        Stream.of(layout.policy()), Stream.of(VgpuSettings.Policy.values()))
                .map(this::order);
        return Stream.concat(policies, Stream.of(Comparator.<Integer>comparingLong(card -> -copiesOn(card, request))))
                .map(order ->
                        fitting.stream().sorted(order).limit(cards).sorted().toList())
                .distinct()
                .map(chosen -> booking(chosen, request))
                .toList();
    }

    /** Volcano's orders. Under a policy, ties go to the lower index, since the sort is stable. */
    private Comparator<Integer> order(VgpuSettings.Policy policy) {
        return switch (policy) {
            case NONE -> Comparator.reverseOrder();
            case BINPACK -> Comparator.comparingLong(card -> -used.get(card).memory());
            case SPREAD -> Comparator.comparingInt(card -> used.get(card).users());
        };
    }

    private CardBooking booking(List<Integer> cards, CardRequest request) {
        return new CardBooking(cards.stream()
                .map(card -> part(card, request.vgpu().getFirst(), request.exclusiveRules()))
                .toList());
    }

    /** The booking of a pod that has its node. {@code registered} are the layout's cards, with their UUIDs. */
    CardBooking booking(CardRequest request, VgpuLedger ledger, List<VgpuCard> registered) {
        List<VgpuLedger.Entry> entries = ledger.verified(request.vgpu(), registered);
        if (entries == null) {
            return onUnknownCards(request);
        }
        List<String> uuids = registered.stream().map(VgpuCard::uuid).toList();
        Set<String> seen = new HashSet<>();
        return new CardBooking(entries.stream()
                .map(entry -> part(
                        uuids.indexOf(entry.uuid()),
                        entry.memory(),
                        entry.cores(),
                        seen.add(entry.uuid()) ? request.exclusiveRules() : List.of()))
                .toList());
    }

    /**
     * A pod without a valid ledger may be on any card, so its amounts are kept free on all. Its queue pays for as many
     * cards as it asks for, the largest.
     */
    private CardBooking onUnknownCards(CardRequest request) {
        List<Integer> largestFirst = IntStream.range(0, used.size())
                .boxed()
                .sorted(Comparator.comparingInt(
                        card -> -layout.cards().get(card).memory()))
                .toList();
        List<CardBooking.Part> parts = new ArrayList<>();
        for (VgpuRequest container : request.vgpu()) {
            List<Integer> rules = parts.isEmpty() ? request.exclusiveRules() : List.of();
            for (int rank = 0; rank < largestFirst.size(); rank++) {
                CardBooking.Part part = part(largestFirst.get(rank), container, rules);
                parts.add(rank < container.cards() ? part : part.uncharged());
            }
        }
        return new CardBooking(List.copyOf(parts));
    }

    private CardBooking.Part part(int card, VgpuRequest container, List<Integer> exclusiveRules) {
        return part(card, container.memoryOn(layout.cards().get(card)), container.cores(), exclusiveRules);
    }

    /** A part counts by its memory, except that one with all the cores keeps every other pod off the card. */
    private CardBooking.Part part(int card, long memory, int cores, List<Integer> exclusiveRules) {
        long size = layout.cards().get(card).memory();
        long booked = Math.min(memory, size);
        long gpus = cores >= VgpuCard.CORES
                ? ResourceIndex.ONE_GPU
                : NodeCards.fractionOf(ResourceIndex.ONE_GPU, booked, size);
        return new CardBooking.Part(resource, card, 1, booked, Math.min(cores, VgpuCard.CORES), exclusiveRules, gpus);
    }

    @Override
    public VgpuCards plus(CardBooking.Part part, int sign) {
        Usage[] next = used.toArray(Usage[]::new);
        next[part.card()] = next[part.card()].plus(part, sign);
        return new VgpuCards(resource, layout, List.of(next));
    }

    @Override
    public boolean isOverbooked(int position) {
        VgpuCard card = layout.cards().get(position);
        Usage usage = used.get(position);
        return usage.users() > card.slots()
                || usage.memory() > card.memory()
                || usage.cores() > VgpuCard.CORES
                || (usage.soleUsers() > 0 && usage.users() > 1)
                || Set.copyOf(usage.exclusiveRules()).size()
                        < usage.exclusiveRules().size();
    }

    @Override
    public String describe(CardRequest request) {
        return request.vgpu().stream().map(this::describe).collect(Collectors.joining(", and "))
                + (request.exclusiveRules().isEmpty()
                        ? ""
                        : " without another pod that matches the same rule of deviceshare.GPUExclusiveRules");
    }

    private String describe(VgpuRequest container) {
        VgpuResources names = layout.names();
        String memory = container.percentage() > 0
                ? container.percentage() + "% of the memory"
                : container.memory() > 0 ? container.memory() + " " + names.memory() : "all the memory";
        return memory
                + (container.cores() > 0 ? " and " + container.cores() + " " + names.cores() : "")
                + (container.cards() == 1 ? " on one card" : " on each of " + container.cards() + " cards");
    }

    @Override
    public String describeTooSmall(CardRequest request) {
        return requireNonNullElse(layout.mismatchReason(request), "have vGPU cards that the pod cannot use");
    }
}
