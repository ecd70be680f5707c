package io.merapi.scheduler.plugins.fragmentation;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.RecentGpuPods;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.CardScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Prefers the node and card where a pod adds the least fragmentation. A node's fragmentation is its free GPUs, less
 * those that the pods recently seen could use. This follows Fragmentation Gradient Descent (Weng and others, USENIX ATC
 * 2023), with a finer measure of what is usable: see {@link PodMix#usableGpus} and {@link CardSpaceValue}.
 */
public final class FragmentationPlugin implements CardScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("fragmentation", FragmentationSettings::parse);

    /**
     * What it costs, in GPUs, to put a part on an unused card and not on a full one. Many cards are equally good by the
     * prices, and without this the pods would begin new cards while others stay half empty.
     */
    private static final double UNUSED_CARD_COST = 0.1;

    /** The change in fragmentation, in GPUs, that moves the score halfway from 50 to 0 or 100. */
    private static final double HALF_RANGE = 0.5;

    private final int weight;
    private final Predicate<Shape> scoredPods;
    private final RecentGpuPods recentPods;
    private final Map<CardDemand.CardType, CardDemand> demands = new HashMap<>();
    private final Map<NodeBucket, NodeState> states = new WeakHashMap<>();
    private long sampleVersion;

    /**
     * A bucket's cards of one type before the pod is added, which is the same for every pod and booking.
     *
     * @param shared the cards with their bookings, or null for whole GPUs
     */
    private record NodeState(int resource, @Nullable CardSet shared, PodMix mix, double eligible, double usable) {}

    FragmentationPlugin(int weight, Predicate<Shape> scoredPods, RecentGpuPods recentPods) {
        this.weight = weight;
        this.scoredPods = scoredPods;
        this.recentPods = recentPods;
    }

    @Override
    public long version(Shape pod) {
        return scoredPods.test(pod) ? recentPods.version() : 0;
    }

    /** The score stays between 0 and 100 however large the pod is, so that the pod's own preferences can outweigh it. */
    @Override
    public double score(Shape pod, NodeBucket nodes, CardBooking booking) {
        if (!scoredPods.test(pod)) {
            return 0;
        }
        double added = 0;
        for (int resource : nodes.nodeClass().pool().rates().offered()) {
            if (pod.request().get(resource) > 0) {
                added += fragmentationAdded(pod, nodes, booking, stateOf(nodes, resource));
            }
        }
        return weight * 50 * (1 - added / (HALF_RANGE + Math.abs(added)));
    }

    private static double fragmentationAdded(Shape pod, NodeBucket nodes, CardBooking booking, NodeState before) {
        int resource = before.resource();
        double taken = 0;
        double unusedCards = 0;
        FreeCards left;
        CardSet cards = before.shared();
        if (cards == null) {
            taken = (double) pod.request().get(resource);
            left = FreeCards.ofWholeGpus(
                    nodes.free().get(resource) - pod.request().get(resource));
        } else {
            long units = nodes.nodeClass().traits().allocatable().get(resource);
            double[] free = CardFractions.free(cards, units);
            for (CardBooking.Part part : booking.parts()) {
                if (part.resource() == resource) {
                    double size = CardFractions.taken(cards, part);
                    taken += size * (double) part.units();
                    unusedCards += size < 1 ? free[part.card()] : 0;
                    cards = cards.plus(part, 1);
                }
            }
            left = FreeCards.ofShared(CardFractions.free(cards, units));
        }
        double usable = before.mix()
                .usableGpus(
                        left, freeAfter(pod, nodes, ResourceIndex.CPU), freeAfter(pod, nodes, ResourceIndex.MEMORY));
        return before.eligible() * (before.usable() - usable) - taken + UNUSED_CARD_COST * unusedCards;
    }

    private static double freeAfter(Shape pod, NodeBucket nodes, int resource) {
        return (double) Math.max(0, nodes.free().get(resource) - pod.request().get(resource));
    }

    private NodeState stateOf(NodeBucket nodes, int resource) {
        if (sampleVersion != recentPods.version()) {
            sampleVersion = recentPods.version();
            demands.clear();
            states.clear();
        }
        NodeState state = states.get(nodes);
        if (state == null || state.resource() != resource) {
            state = measure(nodes, resource);
            states.put(nodes, state);
        }
        return state;
    }

    private NodeState measure(NodeBucket nodes, int resource) {
        CardDemand demand = demands.computeIfAbsent(
                new CardDemand.CardType(resource, setOf(nodes.nodeClass().pool().cards(), resource)),
                type -> new CardDemand(type, recentPods.sample()));
        CardSet shared = setOf(nodes.capacity().cards(), resource);
        FreeCards free = shared == null
                ? FreeCards.ofWholeGpus(nodes.free().get(resource))
                : FreeCards.ofShared(CardFractions.free(
                        shared, nodes.nodeClass().traits().allocatable().get(resource)));
        double usable = demand.mix().usableGpus(free, (double) nodes.free().get(ResourceIndex.CPU), (double)
                nodes.free().get(ResourceIndex.MEMORY));
        return new NodeState(resource, shared, demand.mix(), demand.eligibleFraction(nodes.nodeClass()), usable);
    }

    private static @Nullable CardSet setOf(NodeCards cards, int resource) {
        for (CardSet set : cards.sets()) {
            if (set.resource() == resource) {
                return set;
            }
        }
        return null;
    }
}
