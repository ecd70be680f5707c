package io.merapi.scheduler.plugins.deviceshare;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.cards.VgpuCards;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.CardScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;

/**
 * Scores a node by the vGPU cards that the policy takes there. Under binpack each card gives the percentage of its
 * memory that would be in use, and under spread each unused card gives 100.
 */
public record DeviceSharePlugin(int weight) implements CardScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("deviceshare", DeviceShareSettings::parse);

    @Override
    public double score(Shape pod, NodeBucket nodes, CardBooking booking) {
        double sum = 0;
        for (CardSet set : nodes.capacity().cards().sets()) {
            for (CardBooking.Part part : booking.parts()) {
                if (set instanceof VgpuCards cards && part.resource() == cards.resource()) {
                    sum += score(cards, part);
                }
            }
        }
        return (double) Math.round(sum) * weight;
    }

    private static double score(VgpuCards cards, CardBooking.Part part) {
        VgpuCards.Usage before = cards.used().get(part.card());
        return switch (cards.layout().policy()) {
            case BINPACK ->
                100.0
                        * (before.memory() + part.memory())
                        / cards.layout().cards().get(part.card()).memory();
            case SPREAD -> before.users() == 0 ? 100 : 0;
            case NONE -> 0;
        };
    }
}
