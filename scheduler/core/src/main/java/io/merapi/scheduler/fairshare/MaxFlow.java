package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Computes the maximum flow through a network by Dinic's algorithm, which fills the shortest paths first. */
final class MaxFlow {
    static final int SOURCE = 0;
    static final int SINK = 1;

    /**
     * The edges that leave each node. Edges come in pairs: each even edge is followed by its reverse, whose residual
     * capacity is the flow on the first.
     */
    private final List<List<Integer>> edgesFrom = new ArrayList<>(List.of(new ArrayList<>(), new ArrayList<>()));

    private int[] heads = new int[16];
    private long[] residual = new long[16];
    private int edges;
    private int[] distances = new int[0];

    int addNode() {
        edgesFrom.add(new ArrayList<>());
        return edgesFrom.size() - 1;
    }

    int addEdge(int from, int to, long capacity) {
        if (edges == heads.length) {
            heads = Arrays.copyOf(heads, 2 * edges);
            residual = Arrays.copyOf(residual, 2 * edges);
        }
        edgesFrom.get(from).add(edges);
        edgesFrom.get(to).add(edges + 1);
        heads[edges] = to;
        heads[edges + 1] = from;
        residual[edges] = capacity;
        edges += 2;
        return edges - 2;
    }

    void addCapacity(int edge, long more) {
        residual[edge] = ResourceVector.sum(residual[edge], more);
    }

    long flow(int edge) {
        return residual[edge + 1];
    }

    long[] save() {
        return residual.clone();
    }

    void restore(long[] saved) {
        residual = saved.clone();
    }

    /** Raises the flow to its maximum, and returns the increase. The flow on an edge from the source never falls. */
    long augment() {
        long more = 0;
        while (computeDistances()) {
            more = ResourceVector.sum(more, push(SOURCE, Long.MAX_VALUE, new int[edgesFrom.size()]));
        }
        return more;
    }

    /** After {@link #augment}: whether the node is on the source's side of the minimum cut. */
    boolean isReachable(int node) {
        return distances[node] >= 0;
    }

    private boolean computeDistances() {
        distances = new int[edgesFrom.size()];
        Arrays.fill(distances, -1);
        distances[SOURCE] = 0;
        for (var pending = new ArrayDeque<>(List.of(SOURCE)); !pending.isEmpty(); ) {
            int node = pending.remove();
            for (int edge : edgesFrom.get(node)) {
                if (residual[edge] > 0 && distances[heads[edge]] < 0) {
                    distances[heads[edge]] = distances[node] + 1;
                    pending.add(heads[edge]);
                }
            }
        }
        return distances[SINK] >= 0;
    }

    private long push(int node, long limit, int[] nextEdge) {
        if (node == SINK) {
            return limit;
        }
        long pushed = 0;
        for (List<Integer> out = edgesFrom.get(node); nextEdge[node] < out.size(); nextEdge[node]++) {
            int edge = out.get(nextEdge[node]);
            if (residual[edge] > 0 && distances[heads[edge]] == distances[node] + 1) {
                long got = push(heads[edge], Math.min(limit - pushed, residual[edge]), nextEdge);
                residual[edge] -= got;
                residual[edge ^ 1] += got;
                pushed += got;
                if (pushed == limit) {
                    break;
                }
            }
        }
        return pushed;
    }
}
