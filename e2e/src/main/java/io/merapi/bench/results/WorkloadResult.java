package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One workload on one contender.
 *
 * @param cold Merapi's discarded run
 * @param idleLatency of a small job on the empty cluster, in seconds
 * @param idle what it spent while nothing changed
 * @param unfinished how far it had come when its time was up
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record WorkloadResult(
        Workload workload,
        MeasuredSystem contender,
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

    /** NaN when no run finished, as is every ratio made from it. */
    public double median(ToDoubleFunction<MeasuredRun> figure) {
        return median(runs.stream().map(figure::applyAsDouble).toList());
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
