package io.merapi.scheduler.plugins.fragmentation;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.cards.ReplicatedCards;
import io.merapi.scheduler.cards.VgpuCards;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Arrays;

/**
 * Measures bookings and free space on shared cards as one fraction of a card. A card runs out of memory, of cores or of
 * places for pods, so the fraction is that of whichever of the three is scarcest.
 */
final class CardFractions {
    /** Bounds the work for a node that claims to have a huge number of replicas. */
    private static final int MAX_CARDS = 64;

    private static final double ALL_CORES = 100;

    private CardFractions() {}

    /** What each unit of a booking's part takes of its card. */
    static double taken(CardSet cards, CardBooking.Part part) {
        int places = switch (cards) {
            case ReplicatedCards replicas -> replicas.sharedBy();
            case VgpuCards vgpu -> vgpu.layout().cards().get(part.card()).slots();
        };
        double memory = (double) part.gpus() / part.units() / ResourceIndex.ONE_GPU;
        return Math.min(1, Math.max(memory, Math.max(part.cores() / ALL_CORES, 1.0 / places)));
    }

    /** What is free of each card, by its position. The node has {@code units} of the resource, free or not. */
    static double[] free(CardSet cards, long units) {
        return switch (cards) {
            case ReplicatedCards replicas -> free(replicas, units);
            case VgpuCards vgpu -> free(vgpu);
        };
    }

    private static double[] free(VgpuCards cards) {
        double[] free = new double[cards.used().size()];
        for (int position = 0; position < free.length; position++) {
            VgpuCard card = cards.layout().cards().get(position);
            VgpuCards.Usage used = cards.used().get(position);
            double memory = (double) used.memory() / Math.max(1, card.memory());
            double places = (double) used.users() / Math.max(1, card.slots());
            free[position] = card.healthy() ? 1 - Math.max(memory, Math.max(used.cores() / ALL_CORES, places)) : 0;
        }
        return free;
    }

    /** The kubelet picks the card, so a further pod may find the largest bookings beside it on any of them. */
    private static double[] free(ReplicatedCards cards, long units) {
        double beside = 0;
        long booked = 0;
        for (var each : cards.bookings().booked().entrySet()) {
            beside += (double) each.getKey() * Math.clamp(cards.sharedBy() - 1 - booked, 0, each.getValue());
            booked += each.getValue();
        }
        double[] free = new double[Math.clamp(units / cards.sharedBy(), 1, MAX_CARDS)];
        Arrays.fill(
                free,
                1 - Math.max(beside / Math.max(1, cards.bookings().memory()), (double) booked / Math.max(1, units)));
        return free;
    }
}
