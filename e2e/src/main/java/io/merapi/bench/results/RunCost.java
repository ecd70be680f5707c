package io.merapi.bench.results;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/**
 * What a run took besides time.
 *
 * @param writes by resource and verb, such as "pods/binding POST"
 * @param quiet whether the writes came to an end
 */
public record RunCost(Map<String, ProcessCost> processes, Map<String, Long> writes, boolean quiet) {
    public static final String LEASES = "leases ";
    public static final String EVENTS = "events ";

    /** {@code cpuSeconds} runs on past the timed part, to the last write. */
    public record ProcessCost(double timedCpuSeconds, double cpuSeconds, double peakMib) {}

    public static long countWrites(Map<String, Long> writes, String... excludedPrefixes) {
        return writes.entrySet().stream()
                .filter(kind -> Arrays.stream(excludedPrefixes).noneMatch(kind.getKey()::startsWith))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** A process that the contender does not have counts as 0. */
    public double sum(ToDoubleFunction<ProcessCost> figure, String... names) {
        return Arrays.stream(names)
                .map(processes::get)
                .filter(Objects::nonNull)
                .mapToDouble(figure)
                .sum();
    }
}
