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
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Weighted max-min fairness for GPUs, where each queue can use only some of them. It first divides as if any queue
 * could use any GPU, and checks that by maximum flow. If the flow falls short, it splits the queues at the bottleneck
 * and divides each side again.
 */
final class GpuMaxMinFairness {
    /** A supply of equal GPUs. {@code step} is what one unit of their resource counts for. */
    record GpuSupply(long size, long step) {}

    /**
     * The demand of pods that can use the same supplies: the total, and the most from each supply, by the supply's
     * position.
     */
    record PodDemand(long total, Map<Integer, Long> bySupply) {}

    /**
     * One queue's demand for GPUs. The maps are by the supply's position.
     *
     * @param limit the most that it may have in total
     * @param podSize the most that one of its pods takes of one card
     * @param allocated what it uses of each supply
     * @param limits the most that it may have of each supply that it uses or wants
     */
    record QueueDemand(
            int weight,
            long guarantee,
            long limit,
            long podSize,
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

    /** A queue's vertex in the flow network, and its edges. */
    private record QueueNode(QueueDemand demand, int node, int sourceEdge, Map<Integer, Integer> edgeBySupply) {}

    private final MaxFlow network = new MaxFlow();
    private final List<GpuSupply> supplies;
    private final List<QueueNode> queueNodes;

    private GpuMaxMinFairness(List<GpuSupply> supplies, List<QueueDemand> queues) {
        this.supplies = supplies;
        int[] supplyNodes = new int[supplies.size()];
        for (int supply = 0; supply < supplyNodes.length; supply++) {
            supplyNodes[supply] = network.addNode();
            network.addEdge(
                    supplyNodes[supply], MaxFlow.SINK, supplies.get(supply).size());
        }
        this.queueNodes =
                queues.stream().map(queue -> addQueue(queue, supplyNodes)).toList();
    }

    /**
     * Returns each queue's share of each supply. GPUs that a queue uses within its share stay in its share, unless
     * another queue can use no others.
     */
    static List<Map<Integer, Long>> divide(List<GpuSupply> supplies, List<QueueDemand> queues) {
        return new GpuMaxMinFairness(supplies, queues).divide();
    }

    /** Allocated GPUs get a shorter path than pending demand, so the flow assigns them first. */
    private QueueNode addQueue(QueueDemand queue, int[] supplyNodes) {
        int node = network.addNode();
        Map<Integer, Integer> limitNodes = new HashMap<>();
        Map<Integer, Integer> edges = new TreeMap<>();
        queue.limits().forEach((supply, limit) -> {
            int limitNode = network.addNode();
            limitNodes.put(supply, limitNode);
            edges.put(supply, network.addEdge(limitNode, supplyNodes[supply], limit));
            network.addEdge(node, limitNode, queue.allocated().getOrDefault(supply, 0L));
        });
        for (PodDemand podDemand : queue.demands()) {
            int pods = network.addNode();
            network.addEdge(node, pods, podDemand.total());
            podDemand
                    .bySupply()
                    .forEach((supply, most) -> network.addEdge(pods, requireNonNull(limitNodes.get(supply)), most));
        }
        return new QueueNode(queue, node, network.addEdge(MaxFlow.SOURCE, node, 0), edges);
    }

    private List<Map<Integer, Long>> divide() {
        long[] empty = network.save();
        // If a GPU cannot be split between two equal queues, the queue that uses more keeps it, so that nothing is
        // reclaimed.
        divideAmong(queueNodes.stream()
                .sorted(Comparator.comparingLong(
                        queueNode -> -queueNode.demand().inUse()))
                .toList());
        long[] shares = queueNodes.stream()
                .mapToLong(queueNode -> network.flow(queueNode.sourceEdge()))
                .toArray();

        network.restore(empty);
        for (boolean over : List.of(false, true)) {
            for (int position = 0; position < shares.length; position++) {
                QueueNode queueNode = queueNodes.get(position);
                network.addCapacity(
                        queueNode.sourceEdge(),
                        over == (queueNode.demand().inUse() > shares[position]) ? shares[position] : 0);
            }
            network.augment();
        }
        return queueNodes.stream()
                .map(queueNode -> queueNode.edgeBySupply().entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, edge -> network.flow(edge.getValue()))))
                .toList();
    }

    /** Adds a flow of its share for each of these queues, on top of the flows of the queues already divided. */
    private void divideAmong(List<QueueNode> competing) {
        long[] before = network.save();
        competing.forEach(queueNode ->
                network.addCapacity(queueNode.sourceEdge(), queueNode.demand().wanted()));
        long capacity = network.augment();
        network.restore(before);
        if (capacity == 0) {
            return;
        }

        long[] shares =
                sharesOf(capacity, competing.stream().map(QueueNode::demand).toList());
        for (int position = 0; position < shares.length; position++) {
            network.addCapacity(competing.get(position).sourceEdge(), shares[position]);
        }
        if (network.augment() == Arrays.stream(shares).sum()) {
            return;
        }

        List<QueueNode> belowShare = competing.stream()
                .filter(queueNode -> network.isReachable(queueNode.node()))
                .toList();
        List<QueueNode> others = competing.stream()
                .filter(queueNode -> !network.isReachable(queueNode.node()))
                .toList();
        if (!others.isEmpty()) {
            network.restore(before);
            divideAmong(belowShare);
            divideAmong(others);
        }
    }

    /** Divides in the largest step of which all supplies and pods are multiples, which is a whole GPU if none is shared. */
    private long[] sharesOf(long capacity, List<QueueDemand> queues) {
        long step = queues.stream()
                .flatMap(queue -> Stream.of(
                                queue.limits().keySet().stream()
                                        .map(supply -> supplies.get(supply).step()),
                                queue.allocated().values().stream(),
                                queue.demands().stream().map(PodDemand::total),
                                Stream.of(queue.podSize()))
                        .flatMap(amounts -> amounts))
                .reduce(capacity, GpuMaxMinFairness::gcd);
        List<MaxMinFairness.WeightedDemand> demands = queues.stream()
                .map(queue -> new MaxMinFairness.WeightedDemand(
                        queue.weight(), queue.guarantee() / step, queue.wanted() / step))
                .toList();
        long[] exact = MaxMinFairness.divide(capacity / step, demands);
        long[] steps = ShareRounding.toWholePods(IntStream.range(0, exact.length)
                .mapToObj(queue -> new ShareRounding.Share(
                        demands.get(queue),
                        exact[queue],
                        Math.max(1, queues.get(queue).podSize() / step)))
                .toList());
        return Arrays.stream(steps).map(count -> count * step).toArray();
    }

    private static long gcd(long a, long b) {
        return b == 0 ? a : gcd(b, a % b);
    }
}
