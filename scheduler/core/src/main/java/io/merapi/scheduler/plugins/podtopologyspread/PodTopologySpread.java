package io.merapi.scheduler.plugins.podtopologyspread;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.pod.SpreadConstraint;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.plugins.interpodaffinity.InterPodAffinity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Topology spread constraints. */
public final class PodTopologySpread {
    private static final int MAX_CACHED_SCOPES = 64;

    /** All that decides which nodes a constraint counts. */
    private record NodeScope(
            String topologyKey,
            List<String> allKeys,
            NodeConstraints pod,
            boolean honorsAffinity,
            boolean honorsTaints) {
        boolean includes(NodeFacts node) {
            return node.labels().keySet().containsAll(allKeys)
                    && (!honorsAffinity
                            || (pod.matchesNodeSelector(node.labels()) && pod.matchesNodeAffinity(node.labels())))
                    && (!honorsTaints
                            || node.taints().stream().allMatch(taint -> !taint.isHard() || pod.tolerates(taint)));
        }
    }

    private record EligibleNodes(Set<NodeInfo> nodes, long domains) {}

    private record PodsPerDomain(Map<String, Integer> counts, long domains) {}

    private final ClusterCache cache;
    private final Map<NodeScope, EligibleNodes> eligibleByScope = new HashMap<>();
    private long topologyVersion;

    public PodTopologySpread(ClusterCache cache) {
        this.cache = cache;
    }

    public void addFilters(PodContext pod, PerNodeChecks checks) {
        for (SpreadConstraint spreadConstraint : pod.isAssigned()
                ? List.<SpreadConstraint>of()
                : pod.constraints().spreadConstraints()) {
            if (spreadConstraint.hard()) {
                PodsPerDomain podCounts = countPods(pod, spreadConstraint);
                int fewest = podCounts.counts().size() < podCounts.domains()
                                || podCounts.domains() < spreadConstraint.minDomains()
                        ? 0
                        : podCounts.counts().values().stream()
                                .mapToInt(count -> count)
                                .min()
                                .orElse(0);
                int self = pod.podSetKey()
                                .constraints()
                                .selectedBy()
                                .contains(cache.affinity().of(spreadConstraint.selector()))
                        ? 1
                        : 0;
                checks.require(
                        node -> node.label(spreadConstraint.topologyKey()) != null,
                        () -> "lack the label " + spreadConstraint.topologyKey() + " that it must spread over");
                checks.require(
                        node -> podCounts.counts().getOrDefault(node.label(spreadConstraint.topologyKey()), 0)
                                        + self
                                        - fewest
                                <= spreadConstraint.maxSkew(),
                        () -> "would take its topology spread over " + spreadConstraint.topologyKey() + " past maxSkew "
                                + spreadConstraint.maxSkew());
            }
        }
    }

    /** A pod weighs more in a topology of many domains, so that such a constraint is not drowned by one of few. */
    public void addScores(PodContext pod, int weight, PerNodeChecks checks) {
        List<SpreadConstraint> soft = pod.constraints().spreadConstraints().stream()
                .filter(spreadConstraint -> !spreadConstraint.hard())
                .toList();
        if (soft.isEmpty()) {
            return;
        }
        List<PodsPerDomain> allPodCounts = soft.stream()
                .map(spreadConstraint -> countPods(pod, spreadConstraint))
                .toList();
        checks.addScore(
                weight,
                PerNodeChecks.Normalization.LOWEST_BEST,
                node -> IntStream.range(0, soft.size())
                        .mapToDouble(position -> {
                            String domain = node.label(soft.get(position).topologyKey());
                            PodsPerDomain podCounts = allPodCounts.get(position);
                            return domain == null
                                    ? Double.NaN
                                    : podCounts.counts().getOrDefault(domain, 0) * Math.log(podCounts.domains() + 2.0)
                                            + soft.get(position).maxSkew()
                                            - 1;
                        })
                        .sum());
    }

    private PodsPerDomain countPods(PodContext pod, SpreadConstraint spreadConstraint) {
        if (topologyVersion != cache.nodes().layout() || eligibleByScope.size() > MAX_CACHED_SCOPES) {
            topologyVersion = cache.nodes().layout();
            eligibleByScope.clear();
        }
        List<String> keys = pod.constraints().spreadConstraints().stream()
                .filter(each -> each.hard() == spreadConstraint.hard())
                .map(SpreadConstraint::topologyKey)
                .toList();
        EligibleNodes eligible = eligibleByScope.computeIfAbsent(
                new NodeScope(
                        spreadConstraint.topologyKey(),
                        keys,
                        pod.podSetKey().shape().constraints(),
                        spreadConstraint.honoursAffinity(),
                        spreadConstraint.honoursTaints()),
                this::eligibleNodes);
        return new PodsPerDomain(
                InterPodAffinity.countByDomain(
                        cache.affinity().of(spreadConstraint.selector()).assignments(),
                        spreadConstraint.topologyKey(),
                        assignment -> spreadConstraint.countsPods()
                                && assignment.state() != Assignment.State.RESERVED
                                && !assignment.isLeaving()
                                && eligible.nodes().contains(assignment.node())),
                eligible.domains());
    }

    private EligibleNodes eligibleNodes(NodeScope nodeScope) {
        Set<NodeInfo> nodes = cache.nodes()
                .all()
                .filter(node -> nodeScope.includes(node.facts()))
                .collect(Collectors.toSet());
        return new EligibleNodes(
                nodes,
                nodes.stream()
                        .map(node -> node.label(nodeScope.topologyKey()))
                        .distinct()
                        .count());
    }
}
