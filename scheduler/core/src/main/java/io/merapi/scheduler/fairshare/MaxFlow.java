package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A network that carries as much as it can from its source to its sink, over the shortest paths first (Dinic's algorithm). */
final class MaxFlow {
    static final int SOURCE = 0;
    static final int SINK = 1;

    /** Edges come in pairs: an even one, and after it the way back, which has as much room as the first carries. */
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

    /** Returns how much more it carries now. No edge from the source comes to carry less. */
    long augment() {
        long more = 0;
        while (computeDistances()) {
            more = ResourceVector.sum(more, push(SOURCE, Long.MAX_VALUE, new int[edgesFrom.size()]));
        }
        return more;
    }

    /** After {@link #augment}: whether more could get this far. */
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

    private long push(int node, long limit, int[] spent) {
        if (node == SINK) {
            return limit;
        }
        long pushed = 0;
        for (List<Integer> out = edgesFrom.get(node); spent[node] < out.size(); spent[node]++) {
            int edge = out.get(spent[node]);
            if (residual[edge] > 0 && distances[heads[edge]] == distances[node] + 1) {
                long got = push(heads[edge], Math.min(limit - pushed, residual[edge]), spent);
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
