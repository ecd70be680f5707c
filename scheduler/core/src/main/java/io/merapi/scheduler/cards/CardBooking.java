package io.merapi.scheduler.cards;

import java.util.List;
import java.util.stream.Stream;

/** What one pod takes of the shared cards of one node. */
public record CardBooking(List<Part> parts) {
    public static final CardBooking NONE = new CardBooking(List.of());

    /**
     * What is taken of one card.
     *
     * @param resource the position of the resource whose units stand for the card
     * @param card its position on the node. It is always 0 for replicas, whose card the kubelet picks
     * @param units how many units of the resource this stands for. {@code memory} is for each
     * @param exclusiveRules as in {@link CardRequest}
     * @param gpus what this counts for in all, where {@link ResourceIndex#ONE_GPU} is a whole GPU
     */
    public record Part(
            int resource, int card, long units, long memory, int cores, List<Integer> exclusiveRules, long gpus) {
        /** The part for a card that the pod may or may not be on. It is kept free, and no queue pays for it. */
        Part uncharged() {
            return new Part(resource, card, units, memory, cores, exclusiveRules, 0);
        }
    }

    public boolean isNone() {
        return parts.isEmpty();
    }

    /** False for a bound vGPU pod whose cards are not known. */
    public boolean isCertain() {
        return parts.stream().allMatch(part -> part.gpus() > 0);
    }

    public boolean uses(int resource, int card) {
        return parts.stream().anyMatch(part -> part.resource() == resource && part.card() == card);
    }

    /** Whether the two are, or may be, on the same card. */
    public boolean overlaps(CardBooking other) {
        return parts.stream().anyMatch(part -> other.uses(part.resource(), part.card()));
    }

    /** The most that it takes of any one card. */
    public long largestPart() {
        return parts.stream()
                .mapToLong(part -> part.gpus() / part.units())
                .max()
                .orElse(0);
    }

    public CardBooking and(CardBooking other) {
        return isNone()
                ? other
                : new CardBooking(
                        Stream.concat(parts.stream(), other.parts.stream()).toList());
    }
}
