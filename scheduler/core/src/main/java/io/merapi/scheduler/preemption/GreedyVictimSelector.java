package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.preemption.VictimsPerNode.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Chooses among the steps of {@link VictimsPerNode} one at a time, each priced by the victims that it adds to those
 * chosen so far. So once a gang is chosen, the other nodes that it runs on become cheap.
 */
final class GreedyVictimSelector {
    private record PricedStep(Step step, double price) {}

    /** The steps that each node has left, in the order in which they must be taken. */
    private final Map<NodeInfo, Deque<Step>> left = new LinkedHashMap<>();

    private final Map<VictimBundle, List<NodeInfo>> nodesOf = new HashMap<>();
    private final Set<VictimBundle> taken = new LinkedHashSet<>();
    private final PriorityQueue<PricedStep> byPrice =
            new PriorityQueue<>(Comparator.<PricedStep, VictimBundle.Severity>comparing(
                            pricedStep -> pricedStep.step().severity())
                    .thenComparingDouble(PricedStep::price)
                    .thenComparingDouble(pricedStep -> pricedStep.step().lostWork()));

    GreedyVictimSelector(List<Step> steps) {
        for (Step step : steps) {
            left.computeIfAbsent(step.node(), _ -> new ArrayDeque<>(1)).add(step);
            step.bundles()
                    .forEach(victimBundle -> nodesOf.computeIfAbsent(victimBundle, _ -> new ArrayList<>(2))
                            .add(step.node()));
        }
        left.keySet().forEach(this::addNextStep);
    }

    Set<VictimBundle> select(long pods) {
        for (long lacking = pods; lacking > 0 && !byPrice.isEmpty(); ) {
            Step step = byPrice.remove().step();
            // Prices only fall, so an entry with an outdated price comes after the one that replaced it, and is
            // skipped.
            if (requireNonNull(left.get(step.node())).remove(step)) {
                lacking -= step.pods();
                Stream.concat(Stream.of(step.node()), take(step.bundles()).stream())
                        .distinct()
                        .forEach(this::addNextStep);
            }
        }
        return taken;
    }

    /** Chooses the bundles, and returns the nodes that this makes cheaper. */
    private List<NodeInfo> take(List<VictimBundle> bundles) {
        List<NodeInfo> cheaper = new ArrayList<>();
        for (VictimBundle victimBundle : bundles) {
            if (taken.add(victimBundle)) {
                cheaper.addAll(requireNonNull(nodesOf.get(victimBundle)));
            }
        }
        return cheaper;
    }

    private void addNextStep(NodeInfo node) {
        Step next = requireNonNull(left.get(node)).peek();
        if (next != null) {
            double added = next.bundles().stream()
                    .filter(victimBundle -> !taken.contains(victimBundle))
                    .mapToInt(victimBundle -> victimBundle.pods.size())
                    .sum();
            byPrice.add(new PricedStep(next, added / next.pods()));
        }
    }
}
