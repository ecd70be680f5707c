package io.merapi.bench.results;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** {@code smallJobSeconds} are the latencies of the jobs that were submitted meanwhile. */
public record Run(double seconds, List<Double> smallJobSeconds, Cost cost) {
    public String summary() {
        return Figures.seconds(seconds) + "; CPU seconds meanwhile: "
                + cost.processes().entrySet().stream()
                        .map(process -> process.getKey() + " "
                                + Figures.plain(process.getValue().timedCpuSeconds()))
                        .collect(Collectors.joining(", "))
                + (smallJobSeconds.isEmpty()
                        ? ""
                        : "; slowest small job " + Figures.seconds(Collections.max(smallJobSeconds)));
    }
}
