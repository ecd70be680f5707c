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

/** Filters and scores nodes by a pod's topology spread constraints. */
public final class PodTopologySpread {
    private static final int MAX_CACHED_SCOPES = 64;

    /** Everything that decides which nodes a constraint counts. It is the key under which those nodes are cached. */
    private record NodeScope(
            String topologyKey,
            List<String> allKeys,
            NodeConstraints pod,
            boolean honorsAffinity,
            boolean honorsTaints) {
        boolean includes(NodeFacts node) {
            return node.labels().keySet().containsAll(allKeys)
                    && (!honorsAffinity || pod.matchesLabels(node.labels()))
                    && (!honorsTaints || pod.firstUntolerated(node.taints()) == null);
        }
    }

    /** The nodes that a constraint counts, and how many domains they form. */
    private record EligibleNodes(Set<NodeInfo> nodes, long domains) {}

    /** The matching pods in each domain that has any, and the number of all eligible domains. */
    private record PodsPerDomain(Map<String, Integer> counts, long domains) {}

    private final ClusterCache cache;
    private final Map<NodeScope, EligibleNodes> eligibleByScope = new HashMap<>();
    private long layoutVersion;

    public PodTopologySpread(ClusterCache cache) {
        this.cache = cache;
    }

    public void addFilters(PodContext pod, PerNodeChecks checks) {
        for (SpreadConstraint constraint : pod.isAssigned()
                ? List.<SpreadConstraint>of()
                : pod.constraints().spreadConstraints()) {
            if (constraint.hard()) {
                PodsPerDomain podCounts = countPods(pod, constraint);
                int fewest =
                        podCounts.counts().size() < podCounts.domains() || podCounts.domains() < constraint.minDomains()
                                ? 0
                                : podCounts.counts().values().stream()
                                        .mapToInt(count -> count)
                                        .min()
                                        .orElse(0);
                int self = pod.podSetKey()
                                .constraints()
                                .selectedBy()
                                .contains(cache.affinity().of(constraint.selector()))
                        ? 1
                        : 0;
                checks.require(
                        node -> node.label(constraint.topologyKey()) != null,
                        () -> "lack the label " + constraint.topologyKey() + " that it must spread over");
                checks.require(
                        node -> podCounts.counts().getOrDefault(node.label(constraint.topologyKey()), 0) + self - fewest
                                <= constraint.maxSkew(),
                        () -> "would take its topology spread over " + constraint.topologyKey() + " past maxSkew "
                                + constraint.maxSkew());
            }
        }
    }

    /**
     * Each matching pod counts for log(domains + 2), so that a constraint over many hosts is not outweighed by one over
     * a few zones.
     */
    public void addScores(PodContext pod, int weight, PerNodeChecks checks) {
        List<SpreadConstraint> soft = pod.constraints().spreadConstraints().stream()
                .filter(constraint -> !constraint.hard())
                .toList();
        if (soft.isEmpty()) {
            return;
        }
        List<PodsPerDomain> allPodCounts =
                soft.stream().map(constraint -> countPods(pod, constraint)).toList();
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

    private PodsPerDomain countPods(PodContext pod, SpreadConstraint constraint) {
        if (layoutVersion != cache.nodes().version() || eligibleByScope.size() > MAX_CACHED_SCOPES) {
            layoutVersion = cache.nodes().version();
            eligibleByScope.clear();
        }
        List<String> keys = pod.constraints().spreadConstraints().stream()
                .filter(each -> each.hard() == constraint.hard())
                .map(SpreadConstraint::topologyKey)
                .toList();
        EligibleNodes eligible = eligibleByScope.computeIfAbsent(
                new NodeScope(
                        constraint.topologyKey(),
                        keys,
                        pod.podSetKey().shape().constraints(),
                        constraint.honoursAffinity(),
                        constraint.honoursTaints()),
                this::eligibleNodes);
        return new PodsPerDomain(
                InterPodAffinity.countByDomain(
                        cache.affinity().of(constraint.selector()).assignments(),
                        constraint.topologyKey(),
                        assignment -> constraint.countsPods()
                                && assignment.state() != Assignment.State.RESERVED
                                && !assignment.isLeaving()
                                && eligible.nodes().contains(assignment.node())),
                eligible.domains());
    }

    private EligibleNodes eligibleNodes(NodeScope scope) {
        Set<NodeInfo> nodes =
                cache.nodes().all().filter(node -> scope.includes(node.facts())).collect(Collectors.toSet());
        return new EligibleNodes(
                nodes,
                nodes.stream()
                        .map(node -> node.label(scope.topologyKey()))
                        .distinct()
                        .count());
    }
}
