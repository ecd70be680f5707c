package io.merapi.bench.results;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** {@code smallJobSeconds} are the latencies of the jobs that were submitted meanwhile. */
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
