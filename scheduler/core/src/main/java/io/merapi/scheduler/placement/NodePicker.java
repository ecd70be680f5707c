package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.framework.FavoredNodes;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks the best feasible node for one pod. For a pod without per-node checks, it only compares the best node bucket of
 * each pool.
 */
final class NodePicker {
    /** How many favored nodes, and how many nodes of the best bucket, are compared once their bonus is added. */
    private static final int MAX_FAVORED_CANDIDATES = 64;

    /** The filter reason of a node that would do, if the queue could be charged for the devices there. */
    static final String DEVICES_EXCEED_QUEUE_LIMIT = "have devices that a limit of the queue does not allow";

    /** Nodes of one class with equal free capacity, and their common score. */
    private record EquallyScoredNodes(Collection<NodeInfo> nodes, double score) {}

    /** A node and its total score. */
    private record ScoredNode(NodeInfo node, double score) {}

    private static final Comparator<ScoredNode> BEST_FIRST = Comparator.<ScoredNode>comparingDouble(
                    scored -> -scored.score())
            .thenComparingLong(scored -> scored.node().used().get(ResourceIndex.PODS))
            .thenComparing(scored -> scored.node().name());

    private final PlacementAttempt attempt;
    private final Framework framework;
    private final Trial trial;

    NodePicker(PlacementAttempt attempt, Trial trial) {
        this.attempt = attempt;
        this.framework = attempt.framework;
        this.trial = trial;
    }

    @Nullable
    NodeInfo best(PodSet podSet, TopologyDomain domain) {
        PerNodeChecks checks = framework.needsPerNodeChecks(trial.gang, podSet.key()) ? perNodeChecks(podSet) : null;
        if (checks != null && (checks.hasScores() || !domain.isWholeCluster())) {
            return scoreFeasible(podSet, domain, checks)
                    .min(BEST_FIRST)
                    .map(ScoredNode::node)
                    .orElse(null);
        }
        NodeInfo best = checks == null ? bestOfPools(podSet) : bestThatPasses(podSet, checks);
        FavoredNodes favored = best == null ? null : framework.favoredNodes(trial.gang, podSet.role());
        if (best == null || favored == null) {
            return best;
        }
        return Stream.concat(
                        requireNonNull(best.bucket()).nodes().stream().limit(MAX_FAVORED_CANDIDATES),
                        favored.stream().limit(MAX_FAVORED_CANDIDATES))
                .filter(node -> node.equals(best)
                        || (hasCapacity(podSet, node) && (checks == null || checks.filterReason(node) == null)))
                .map(node -> new ScoredNode(node, score(podSet, requireNonNull(node.bucket())) + favored.score(node)))
                .reduce(
                        new ScoredNode(best, score(podSet, requireNonNull(best.bucket())) + favored.score(best)),
                        (a, b) -> b.score() > a.score() ? b : a)
                .node();
    }

    List<NodeInfo> feasibleBestFirst(PodSet podSet, TopologyDomain domain) {
        return scoreFeasible(podSet, domain, perNodeChecks(podSet))
                .sorted(BEST_FIRST)
                .map(ScoredNode::node)
                .toList();
    }

    boolean allows(PodSet podSet, NodeInfo node) {
        return !framework.needsPerNodeChecks(trial.gang, podSet.key())
                || perNodeChecks(podSet).filterReason(node) == null;
    }

    /** For each node that has capacity for the pod but fails a per-node filter, the reason. */
    Stream<String> filterReasons(PodSet podSet, TopologyDomain domain) {
        PerNodeChecks checks = perNodeChecks(podSet);
        return nodesWithCapacity(podSet, domain).flatMap(node -> Stream.ofNullable(checks.filterReason(node)));
    }

    Stream<NodeInfo> nodesWithCapacity(PodSet podSet, TopologyDomain domain) {
        return candidates(podSet, domain).flatMap(group -> group.nodes().stream());
    }

    private PerNodeChecks perNodeChecks(PodSet podSet) {
        PerNodeChecks checks =
                framework.perNodeChecks(new PodContext(trial.gang, podSet.key(), trial::allAssignments, null));
        PodConstraints constraints = podSet.key().constraints().own();
        if (constraints.hasDeviceClaims() && attempt.headroom.limitsDevices(attempt.cache.resources())) {
            checks.require(
                    node -> attempt.cache
                            .claims()
                            .devicesFitWithin(
                                    constraints,
                                    node.facts(),
                                    devices -> attempt.headroom.allowsDevices(
                                            requireNonNull(node.pool()), podSet.shape(), devices)),
                    () -> DEVICES_EXCEED_QUEUE_LIMIT);
        }
        return checks;
    }

    private @Nullable NodeInfo bestOfPools(PodSet podSet) {
        PlacementAttempt.UsablePools usablePools = attempt.usablePools(podSet);
        NodeBucket best = null;
        double bestScore = 0;
        for (Pool pool : usablePools.pools()) {
            NodeBucketRanking.ScoredBucket candidate =
                    usablePools.feasibleNodes().ranking(pool).best();
            if (candidate != null && attempt.headroom.podsAllowed(pool, podSet.shape()) > 0) {
                double score = candidate.score()
                        + (usablePools.pools().size() == 1 ? 0 : framework.poolScore(attempt.queue, pool));
                if (best == null || score > bestScore) {
                    best = candidate.bucket();
                    bestScore = score;
                }
            }
        }
        return best == null ? null : best.nodes().first();
    }

    /** Runs the filters only on the nodes that would beat the best so far. */
    private @Nullable NodeInfo bestThatPasses(PodSet podSet, PerNodeChecks checks) {
        ScoredNode best = null;
        for (EquallyScoredNodes group :
                candidates(podSet, TopologyDomain.WHOLE_CLUSTER).toList()) {
            for (NodeInfo node : group.nodes()) {
                var scored = new ScoredNode(node, group.score());
                if (best != null && BEST_FIRST.compare(best, scored) < 0) {
                    break;
                }
                if (checks.filterReason(node) == null) {
                    best = scored;
                    break;
                }
            }
        }
        return best == null ? null : best.node();
    }

    private Stream<ScoredNode> scoreFeasible(PodSet podSet, TopologyDomain domain, PerNodeChecks checks) {
        List<ScoredNode> passing = candidates(podSet, domain)
                .flatMap(group -> group.nodes().stream()
                        .filter(node -> checks.filterReason(node) == null)
                        .map(node -> new ScoredNode(node, group.score())))
                .toList();
        double[] scores =
                checks.scoreNodes(passing.stream().map(ScoredNode::node).toList());
        FavoredNodes favored = framework.favoredNodes(trial.gang, podSet.role());
        return IntStream.range(0, scores.length).mapToObj(position -> {
            ScoredNode scored = passing.get(position);
            return new ScoredNode(
                    scored.node(),
                    scored.score() + scores[position] + (favored == null ? 0 : favored.score(scored.node())));
        });
    }

    private Stream<EquallyScoredNodes> candidates(PodSet podSet, TopologyDomain domain) {
        if (!domain.isWholeCluster()) {
            Map<NodeBucket, Double> scores = new HashMap<>();
            return domain.nodes().stream()
                    .filter(node -> hasCapacity(podSet, node))
                    .map(node -> {
                        NodeBucket bucket = requireNonNull(node.bucket());
                        return new EquallyScoredNodes(
                                List.of(node), scores.computeIfAbsent(bucket, _ -> score(podSet, bucket)));
                    });
        }
        PlacementAttempt.UsablePools usablePools = attempt.usablePools(podSet);
        return usablePools.pools().stream()
                .filter(pool -> attempt.headroom.podsAllowed(pool, podSet.shape()) > 0)
                .flatMap(pool -> {
                    double poolScore = framework.poolScore(attempt.queue, pool);
                    return usablePools
                            .feasibleNodes()
                            .ranking(pool)
                            .entries()
                            .map(entry -> new EquallyScoredNodes(entry.bucket().nodes(), entry.score() + poolScore));
                });
    }

    private boolean hasCapacity(PodSet podSet, NodeInfo node) {
        NodeClass nodeClass = node.nodeClass();
        return nodeClass != null
                && requireNonNull(node.bucket()).capacity().fits(podSet.shape())
                && attempt.allows(podSet, nodeClass)
                && attempt.headroom.podsAllowed(nodeClass.pool(), podSet.shape()) > 0;
    }

    private double score(PodSet podSet, NodeBucket bucket) {
        return attempt.usablePools(podSet).feasibleNodes().score(bucket)
                + framework.poolScore(attempt.queue, bucket.nodeClass().pool());
    }
}
