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

/**
 * The filters and scores that the {@link PerNodePlugin}s have added for one pod. They are valid only until an
 * assignment changes.
 */
public final class PerNodeChecks {
    /** How raw values are scaled to 0 to 100 among the nodes that pass the filters. A raw value of NaN scores 0. */
    public enum Normalization {
        NONE,
        HIGHEST_BEST,
        LOWEST_BEST
    }

    /** One plugin's score function, with how to normalize and weigh it. */
    private record WeightedScore(ToDoubleFunction<NodeInfo> raw, Normalization normalization, double weight) {}

    private final List<Function<NodeInfo, @Nullable String>> filters = new ArrayList<>();
    private final List<WeightedScore> scores = new ArrayList<>();

    PerNodeChecks() {}

    /**
     * Adds a filter. The reason, which users see, is the rest of a sentence that starts with "nodes", such as "are
     * cordoned". It is built only if a node fails.
     */
    public void require(Predicate<NodeInfo> test, Supplier<String> reason) {
        var cachedReason = new ArrayList<String>(1);
        addFilter(node -> {
            if (test.test(node)) {
                return null;
            }
            if (cachedReason.isEmpty()) {
                cachedReason.add(reason.get());
            }
            return cachedReason.getFirst();
        });
    }

    /** Adds a filter that returns null for a node that passes, and otherwise a reason as for {@link #require}. */
    public void addFilter(Function<NodeInfo, @Nullable String> filter) {
        filters.add(filter);
    }

    public void addScore(double weight, Normalization normalization, ToDoubleFunction<NodeInfo> raw) {
        if (weight != 0) {
            scores.add(new WeightedScore(raw, normalization, weight));
        }
    }

    public boolean hasScores() {
        return !scores.isEmpty();
    }

    /** Null if the node passes all filters, else the reason of the first that fails. */
    public @Nullable String filterReason(NodeInfo node) {
        for (var filter : filters) {
            String reason = filter.apply(node);
            if (reason != null) {
                return reason;
            }
        }
        return null;
    }

    /** Returns the total score of each node, in the order of the list. */
    public double[] scoreNodes(List<NodeInfo> nodes) {
        double[] sums = new double[nodes.size()];
        for (WeightedScore score : scores) {
            double[] raw = nodes.stream().mapToDouble(score.raw()).toArray();
            var range = Arrays.stream(raw).filter(value -> !Double.isNaN(value)).summaryStatistics();
            double min = range.getMin();
            double max = range.getMax();
            for (int node = 0; node < raw.length; node++) {
                sums[node] += Double.isNaN(raw[node])
                        ? 0
                        : score.weight()
                                * switch (score.normalization()) {
                                    case NONE -> raw[node];
                                    case HIGHEST_BEST -> max > min ? 100 * (raw[node] - min) / (max - min) : 0;
                                    case LOWEST_BEST -> max > 0 ? 100 * (max + min - raw[node]) / max : 100;
                                };
            }
        }
        return sums;
    }
}
