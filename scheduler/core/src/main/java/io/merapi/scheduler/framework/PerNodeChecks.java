package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.NodeInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The filters and scores for one pod that depend on more than a node's class and free room. They hold until a seat changes. */
public final class PerNodeChecks {
    /** How raw values become scores from 0 to 100 among the nodes that pass. A raw value that is not a number scores 0. */
    public enum Normalization {
        NONE,
        HIGHEST_BEST,
        LOWEST_BEST
    }

    private record WeightedScore(ToDoubleFunction<NodeInfo> raw, Normalization normalization, double weight) {}

    private final List<Function<NodeInfo, @Nullable String>> filters = new ArrayList<>();
    private final List<WeightedScore> scores = new ArrayList<>();

    PerNodeChecks() {}

    /** The cause is worded to follow "nodes". */
    public void require(Predicate<NodeInfo> test, Supplier<String> cause) {
        var said = new ArrayList<String>(1);
        addFilter(node -> {
            if (test.test(node)) {
                return null;
            }
            if (said.isEmpty()) {
                said.add(cause.get());
            }
            return said.getFirst();
        });
    }

    public void addFilter(Function<NodeInfo, @Nullable String> exclusion) {
        filters.add(exclusion);
    }

    public void addScore(double weight, Normalization normalization, ToDoubleFunction<NodeInfo> raw) {
        if (weight != 0) {
            scores.add(new WeightedScore(raw, normalization, weight));
        }
    }

    public boolean hasScores() {
        return !scores.isEmpty();
    }

    /** Null if the node will do. */
    public @Nullable String filterReason(NodeInfo node) {
        for (var filter : filters) {
            String exclusion = filter.apply(node);
            if (exclusion != null) {
                return exclusion;
            }
        }
        return null;
    }

    /** The sum of the scores of each node. */
    public double[] scoreNodes(List<NodeInfo> nodes) {
        double[] sums = new double[nodes.size()];
        for (WeightedScore weightedScore : scores) {
            double[] raw = nodes.stream().mapToDouble(weightedScore.raw()).toArray();
            var range = Arrays.stream(raw).filter(value -> !Double.isNaN(value)).summaryStatistics();
            double min = range.getMin();
            double max = range.getMax();
            for (int node = 0; node < raw.length; node++) {
                sums[node] += Double.isNaN(raw[node])
                        ? 0
                        : weightedScore.weight()
                                * switch (weightedScore.normalization()) {
                                    case NONE -> raw[node];
                                    case HIGHEST_BEST -> max > min ? 100 * (raw[node] - min) / (max - min) : 0;
                                    case LOWEST_BEST -> max > 0 ? 100 * (max + min - raw[node]) / max : 100;
                                };
            }
        }
        return sums;
    }
}
