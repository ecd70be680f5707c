package io.merapi.scheduler.plugins.fragmentation;

import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardFilter;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** What one sample of recent pods would ask of one type of card, and how many of them may use each class of nodes. */
final class CardDemand {
    /**
     * The cards that nodes offer under one resource.
     *
     * @param shared those cards with nothing booked, or null if each pod gets whole ones
     */
    record CardType(int resource, @Nullable CardSet shared) {}

    /**
     * The nodes that some pods are limited to. Taints are left out, because the tolerations of a pod that was first seen
     * on a node are not known.
     */
    private record NodeLimits(NodeConstraints labels, HardwareRequirement hardware) {
        static NodeLimits of(Shape pod) {
            NodeConstraints all = pod.constraints();
            return new NodeLimits(
                    new NodeConstraints(all.selector(), all.affinity(), List.of(), List.of()),
                    pod.requirements().hardware());
        }

        boolean allow(NodeClass nodes) {
            return labels.matchesLabels(nodes.traits().labels())
                    && hardware.isMetBy(
                            nodes.pool().architecture(), nodes.pool().gpus());
        }
    }

    private final PodMix mix;

    /** How many pods ask for the resource, and how many of those the cards are large enough for. */
    private int asking;

    private int fitting;

    /** The commonest limits, each with its number of pods. Pods with rarer ones count as having none. */
    private final List<Map.Entry<NodeLimits, Integer>> limits;

    private final Map<NodeClass, Double> eligibleByClass = new WeakHashMap<>();

    CardDemand(CardType type, Map<Shape, Integer> sample) {
        List<PodMix.Pods> all = new ArrayList<>();
        Map<NodeLimits, Integer> podsByLimits = new LinkedHashMap<>();
        sample.forEach((shape, count) -> {
            if (shape.request().get(type.resource()) > 0) {
                asking += count;
                PodMix.Pods pods = onCards(type, shape, count);
                if (pods != null) {
                    fitting += count;
                    all.add(pods);
                    podsByLimits.merge(NodeLimits.of(shape), count, Integer::sum);
                }
            }
        });
        mix = new PodMix(all);
        limits = podsByLimits.entrySet().stream()
                .sorted(Map.Entry.<NodeLimits, Integer>comparingByValue().reversed())
                .limit(PodMix.MAX_KEPT)
                .toList();
    }

    /** Null if such a pod would not fit on the cards even if they were empty. */
    private static PodMix.@Nullable Pods onCards(CardType type, Shape shape, int count) {
        long cards = shape.request().get(type.resource());
        double size = 1;
        CardSet shared = type.shared();
        if (shared != null) {
            List<CardBooking> options = shared.options(cards, shape.cards(), CardFilter.ANY);
            if (options.isEmpty()) {
                return null;
            }
            size = options.getFirst().parts().stream()
                    .mapToDouble(part -> CardFractions.taken(shared, part))
                    .max()
                    .orElse(1);
        }
        return new PodMix.Pods(
                count,
                cards,
                size,
                (double) shape.request().get(ResourceIndex.CPU) / cards,
                (double) shape.request().get(ResourceIndex.MEMORY) / cards);
    }

    PodMix mix() {
        return mix;
    }

    /** Of the pods that ask for the resource, the fraction that may run on these nodes and fits on their cards. */
    double eligibleFraction(NodeClass nodes) {
        return eligibleByClass.computeIfAbsent(nodes, _ -> {
            int excluded = limits.stream()
                    .filter(pods -> !pods.getKey().allow(nodes))
                    .mapToInt(Map.Entry::getValue)
                    .sum();
            return (double) (fitting - excluded) / Math.max(1, asking);
        });
    }
}
