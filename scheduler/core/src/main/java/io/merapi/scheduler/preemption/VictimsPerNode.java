package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.FreeCapacity;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * For each node, the victims whose eviction would let one more of the preemptor's pods fit, then the next, and so on.
 * Taking the cheapest victims wherever they are would free a little on many nodes, and use up what their queues and
 * budgets allow.
 */
final class VictimsPerNode {
    /**
     * The victims that let {@code pods} more pods fit on a node. {@code price} is the victims for each such pod; a
     * gang's pods are spread over the nodes that it frees.
     */
    record Step(
            NodeInfo node,
            List<VictimBundle> bundles,
            int pods,
            VictimBundle.Severity severity,
            double price,
            double lostWork) {}

    /** The pods that a bundle has on one node. */
    private record BundleOnNode(VictimBundle bundle, List<PodInfo> pods, double price) {}

    private static final Comparator<Step> CHEAPEST_FIRST = Comparator.comparing(Step::severity)
            .thenComparingDouble(Step::price)
            .thenComparingDouble(Step::lostWork);

    private static final ResourceVector ONE_GPU = ResourceVector.of(
            ResourceIndex.ANY_GPU + 1, resource -> resource == ResourceIndex.ANY_GPU ? ResourceIndex.ONE_GPU : 0);

    private final NodeCache nodes;
    private final ResourceVector request;
    private final CardRequest cardRequest;
    private final int wanted;
    private final Predicate<NodeInfo> usable;
    private final List<Step> steps = new ArrayList<>();
    private boolean straddling;

    VictimsPerNode(
            NodeCache nodes,
            List<VictimBundle> bundles,
            ResourceVector request,
            CardRequest cardRequest,
            int wanted,
            Predicate<NodeInfo> usable) {
        this.nodes = nodes;
        this.request = request;
        this.cardRequest = cardRequest;
        this.wanted = wanted;
        this.usable = usable;
        Map<NodeInfo, List<BundleOnNode>> byNode = new LinkedHashMap<>();
        for (VictimBundle victimBundle : bundles) {
            Map<NodeInfo, List<PodInfo>> own = new LinkedHashMap<>(2);
            victimBundle.pods.forEach(
                    pod -> own.computeIfAbsent(VictimBundle.assignmentOf(pod).node(), _ -> new ArrayList<>(1))
                            .add(pod));
            straddling |= own.size() > 1;
            own.keySet().removeIf(usable.negate());
            double price = (double) victimBundle.pods.size() / Math.clamp(own.size(), 1, Math.max(1, wanted));
            own.forEach((node, pods) -> byNode.computeIfAbsent(node, _ -> new ArrayList<>())
                    .add(new BundleOnNode(victimBundle, pods, price)));
        }
        byNode.forEach(this::addSteps);
        steps.sort(CHEAPEST_FIRST);
    }

    /** The victims of the cheapest steps in the domain that let all the pods fit. */
    Stream<VictimBundle> enough(TopologyDomain domain) {
        int count = needed(domain);
        return within(domain).limit(count).flatMap(step -> step.bundles().stream());
    }

    /**
     * Another choice that lets all the pods fit, which is often better where victims span nodes. Empty if no victim
     * does.
     */
    Stream<VictimBundle> sharingVictims(TopologyDomain domain) {
        return straddling
                ? new GreedyVictimSelector(within(domain).toList()).select(wanted - podsThatFit(domain)).stream()
                : Stream.empty();
    }

    Stream<VictimBundle> all(TopologyDomain domain) {
        return within(domain).flatMap(step -> step.bundles().stream());
    }

    /**
     * Lower for a domain with cheaper victims: how far down the list of all steps one must go before the domain has
     * enough.
     */
    int rank(TopologyDomain domain) {
        long lacking = wanted - podsThatFit(domain);
        int position = 0;
        for (; lacking > 0 && position < steps.size(); position++) {
            lacking -= domain.contains(steps.get(position).node())
                    ? steps.get(position).pods()
                    : 0;
        }
        return lacking > 0 ? Integer.MAX_VALUE : position;
    }

    private int needed(TopologyDomain domain) {
        long lacking = wanted - podsThatFit(domain);
        int count = 0;
        for (Iterator<Step> each = within(domain).iterator(); lacking > 0 && each.hasNext(); count++) {
            lacking -= each.next().pods();
        }
        return count;
    }

    private long podsThatFit(TopologyDomain domain) {
        return (domain.isWholeCluster() ? nodes.all() : domain.nodes().stream())
                .filter(usable)
                .mapToLong(node -> copies(node.capacity()))
                .sum();
    }

    private Stream<Step> within(TopologyDomain domain) {
        return steps.stream().filter(step -> domain.contains(step.node()));
    }

    private void addSteps(NodeInfo node, List<BundleOnNode> parts) {
        FreeCapacity free = node.capacity();
        Set<PodInfo> gone = new HashSet<>();
        Map<Gang, Integer> spared = new HashMap<>();
        List<BundleOnNode> step = new ArrayList<>();
        Step last = null;
        for (int assigned = copies(free); assigned < wanted; ) {
            BundleOnNode next = best(parts, gone, lacking(free, assigned + 1));
            if (next == null) {
                return;
            }
            parts.remove(next);
            VictimBundle victimBundle = next.bundle();
            if (!victimBundle.severity.whole()
                    && spared.merge(victimBundle.gang, 1, Integer::sum) > victimBundle.gang.extraPods()) {
                continue;
            }
            for (PodInfo pod : next.pods()) {
                free = gone.add(pod) ? free.without(VictimBundle.assignmentOf(pod)) : free;
            }
            step.add(next);
            int gained = Math.min(wanted, copies(free)) - assigned;
            if (gained > 0) {
                last = stepOf(node, step, gained, last);
                steps.add(last);
                step.clear();
                assigned += gained;
            }
        }
    }

    private int copies(FreeCapacity free) {
        return Math.min(request.copiesIn(free.resources()), free.cards().copies(request, cardRequest));
    }

    /** What must be freed for that many pods to fit. If their cards are too full, any part of a GPU may help. */
    private ResourceVector lacking(FreeCapacity free, int pods) {
        ResourceVector lacking = ResourceVector.NONE.plus(request, pods).excessOver(free.resources());
        return free.cards().copies(request, cardRequest) < pods ? lacking.max(ONE_GPU) : lacking;
    }

    /** A step needs the one before it on the same node, so it is never priced lower than that. */
    private static Step stepOf(NodeInfo node, List<BundleOnNode> step, int pods, @Nullable Step before) {
        List<VictimBundle> bundles = step.stream().map(BundleOnNode::bundle).toList();
        var own = new Step(
                node,
                bundles,
                pods,
                bundles.stream()
                        .map(victimBundle -> victimBundle.severity)
                        .max(Comparator.naturalOrder())
                        .orElseThrow(),
                step.stream().mapToDouble(BundleOnNode::price).sum() / pods,
                bundles.stream()
                                .mapToDouble(victimBundle -> victimBundle.lostWork)
                                .sum()
                        / pods);
        return before == null || CHEAPEST_FIRST.compare(before, own) <= 0
                ? own
                : new Step(node, bundles, pods, before.severity(), before.price(), before.lostWork());
    }

    /**
     * Among the bundles of the lowest severity that help at all, the one that frees most of what is lacking for its
     * price. {@code parts} is cheapest first.
     */
    private @Nullable BundleOnNode best(List<BundleOnNode> parts, Set<PodInfo> gone, ResourceVector lacking) {
        BundleOnNode best = null;
        double bestGain = 0;
        for (BundleOnNode bundleOnNode : parts) {
            if (best != null && !best.bundle().severity.equals(bundleOnNode.bundle().severity)) {
                break;
            }
            ResourceVector freed = freedBy(bundleOnNode, gone);
            double gain = 0;
            for (int resource = 0; resource < lacking.size(); resource++) {
                if (lacking.get(resource) > 0) {
                    long each = request.get(resource) > 0 ? request.get(resource) : lacking.get(resource);
                    gain += (double) Math.min(freed.get(resource), lacking.get(resource)) / each / bundleOnNode.price();
                }
            }
            if (gain > bestGain) {
                best = bundleOnNode;
                bestGain = gain;
            }
        }
        return best;
    }

    private static ResourceVector freedBy(BundleOnNode bundleOnNode, Set<PodInfo> gone) {
        ResourceVector freed = ResourceVector.NONE;
        for (PodInfo pod : bundleOnNode.pods()) {
            freed = gone.contains(pod)
                    ? freed
                    : freed.plus(VictimBundle.assignmentOf(pod).request());
        }
        return freed;
    }
}
