package io.merapi.scheduler.fairshare;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Divides GPUs by weight among claimants that can each use only some of them: weighted max-min fairness over all stocks at once. It
 * divides as if anyone could use any, and where that cannot be done, divides again on each side of the bottleneck.
 */
final class GpuMaxMinFairness {
    /** Like devices. {@code step} is the least that a pod can take. */
    record GpuSupply(long size, long step) {}

    /** Pods that want so much in all, and could have so much of each of some stocks, by position. */
    record PodDemand(long total, Map<Integer, Long> bySupply) {}

    /**
     * One queue.
     *
     * @param allocated what it has of each stock
     * @param limits the most that it may have of each stock that it holds or wants
     */
    record QueueDemand(
            int weight,
            long guarantee,
            long limit,
            Map<Integer, Long> allocated,
            List<PodDemand> demands,
            Map<Integer, Long> limits) {
        long inUse() {
            return allocated.values().stream().reduce(0L, ResourceVector::sum);
        }

        long wanted() {
            return Math.min(limit, demands.stream().map(PodDemand::total).reduce(inUse(), ResourceVector::sum));
        }
    }

    private record QueueNode(QueueDemand demand, int node, int sourceEdge, Map<Integer, Integer> edgeBySupply) {}

    private final MaxFlow maxFlow = new MaxFlow();
    private final List<GpuSupply> supplies;
    private final List<QueueNode> queueNodes;

    private GpuMaxMinFairness(List<GpuSupply> supplies, List<QueueDemand> queues) {
        this.supplies = supplies;
        int[] supplyNodes = new int[supplies.size()];
        for (int supply = 0; supply < supplyNodes.length; supply++) {
            supplyNodes[supply] = maxFlow.addNode();
            maxFlow.addEdge(
                    supplyNodes[supply], MaxFlow.SINK, supplies.get(supply).size());
        }
        this.queueNodes =
                queues.stream().map(queue -> addQueue(queue, supplyNodes)).toList();
    }

    /** For each claimant, its part of each stock. What it holds within its share stays its own, unless another can use nothing else. */
    static List<Map<Integer, Long>> divide(List<GpuSupply> supplies, List<QueueDemand> queues) {
        return new GpuMaxMinFairness(supplies, queues).divide();
    }

    /** What is held has the shorter path, and so is assigned first. */
    private QueueNode addQueue(QueueDemand queue, int[] supplyNodes) {
        int node = maxFlow.addNode();
        Map<Integer, Integer> limitNodes = new HashMap<>();
        Map<Integer, Integer> edges = new TreeMap<>();
        queue.limits().forEach((supply, limit) -> {
            int limitNode = maxFlow.addNode();
            limitNodes.put(supply, limitNode);
            edges.put(supply, maxFlow.addEdge(limitNode, supplyNodes[supply], limit));
            maxFlow.addEdge(node, limitNode, queue.allocated().getOrDefault(supply, 0L));
        });
        for (PodDemand podDemand : queue.demands()) {
            int pods = maxFlow.addNode();
            maxFlow.addEdge(node, pods, podDemand.total());
            podDemand
                    .bySupply()
                    .forEach((supply, most) -> maxFlow.addEdge(pods, requireNonNull(limitNodes.get(supply)), most));
        }
        return new QueueNode(queue, node, maxFlow.addEdge(MaxFlow.SOURCE, node, 0), edges);
    }

    private List<Map<Integer, Long>> divide() {
        long[] empty = maxFlow.save();
        // A device that two deserve equally belongs to the one that has it.
        divideAmong(queueNodes.stream()
                .sorted(Comparator.comparingLong(
                        queueNode -> -queueNode.demand().inUse()))
                .toList());
        long[] shares = queueNodes.stream()
                .mapToLong(queueNode -> maxFlow.flow(queueNode.sourceEdge()))
                .toArray();

        maxFlow.restore(empty);
        for (boolean over : List.of(false, true)) {
            for (int position = 0; position < shares.length; position++) {
                QueueNode queueNode = queueNodes.get(position);
                maxFlow.addCapacity(
                        queueNode.sourceEdge(),
                        over == (queueNode.demand().inUse() > shares[position]) ? shares[position] : 0);
            }
            maxFlow.augment();
        }
        return queueNodes.stream()
                .map(queueNode -> queueNode.edgeBySupply().entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, edge -> maxFlow.flow(edge.getValue()))))
                .toList();
    }

    /** Leaves each of these with its share flowing, beside those that had theirs before. */
    private void divideAmong(List<QueueNode> competing) {
        long[] before = maxFlow.save();
        competing.forEach(queueNode ->
                maxFlow.addCapacity(queueNode.sourceEdge(), queueNode.demand().wanted()));
        long capacity = maxFlow.augment();
        maxFlow.restore(before);
        if (capacity == 0) {
            return;
        }

        long step = competing.stream()
                .flatMap(queueNode -> queueNode.edgeBySupply().keySet().stream())
                .map(supply -> supplies.get(supply).step())
                .reduce(capacity, GpuMaxMinFairness::gcd);
        long[] steps = MaxMinFairness.divide(
                capacity / step,
                competing.stream()
                        .map(QueueNode::demand)
                        .map(queue -> new MaxMinFairness.WeightedDemand(
                                queue.weight(), queue.guarantee() / step, queue.wanted() / step))
                        .toList());
        for (int position = 0; position < steps.length; position++) {
            maxFlow.addCapacity(competing.get(position).sourceEdge(), steps[position] * step);
        }
        if (maxFlow.augment() == Arrays.stream(steps).sum() * step) {
            return;
        }

        List<QueueNode> belowShare = competing.stream()
                .filter(queueNode -> maxFlow.isReachable(queueNode.node()))
                .toList();
        List<QueueNode> others = competing.stream()
                .filter(queueNode -> !maxFlow.isReachable(queueNode.node()))
                .toList();
        if (!others.isEmpty()) {
            maxFlow.restore(before);
            divideAmong(belowShare);
            divideAmong(others);
        }
    }

    private static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }
}
