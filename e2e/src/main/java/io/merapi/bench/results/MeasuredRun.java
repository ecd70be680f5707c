package io.merapi.bench.results;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/**
 * One timed run of a workload. {@code smallJobSeconds} are the latencies of the small jobs that were submitted during
 * it.
 */
public record MeasuredRun(double seconds, List<Double> smallJobSeconds, RunCost cost) {
    public String summary() {
        return NumberFormats.seconds(seconds) + "; CPU seconds meanwhile: "
                + cost.processes().entrySet().stream()
                        .map(process -> process.getKey() + " "
                                + NumberFormats.plain(process.getValue().timedCpuSeconds()))
                        .collect(Collectors.joining(", "))
                + (smallJobSeconds.isEmpty()
                        ? ""
                        : "; slowest small job " + NumberFormats.seconds(Collections.max(smallJobSeconds)));
    }
}
