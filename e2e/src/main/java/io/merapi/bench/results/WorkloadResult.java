package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The runs of one workload on one system.
 *
 * @param cold the warm-up run, which is only reported for Merapi
 * @param idleLatency the seconds that a small job takes to be bound in an empty cluster
 * @param idle what the system used during a period in which nothing changed
 * @param unfinished how far the system got, if it exceeded the time limit
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record WorkloadResult(
        Workload workload,
        @JsonProperty("contender") MeasuredSystem system,
        @Nullable MeasuredRun cold,
        List<MeasuredRun> runs,
        @Nullable Double idleLatency,
        @Nullable RunCost idle,
        @Nullable String unfinished) {

    public static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return sorted.isEmpty()
                ? Double.NaN
                : (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    /** Returns NaN if no run finished, which makes every ratio that uses it NaN too. */
    public double median(ToDoubleFunction<MeasuredRun> metric) {
        return median(runs.stream().map(metric::applyAsDouble).toList());
    }

    public double seconds() {
        return median(MeasuredRun::seconds);
    }

    DoubleSummaryStatistics range() {
        return runs.stream().mapToDouble(MeasuredRun::seconds).summaryStatistics();
    }

    public double slowestSmallJob() {
        return runs.stream()
                .flatMap(run -> run.smallJobSeconds().stream())
                .max(Comparator.naturalOrder())
                .orElse(Double.NaN);
    }
}
