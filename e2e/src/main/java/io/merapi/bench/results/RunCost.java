package io.merapi.bench.results;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/**
 * The CPU time, memory and API writes of one run.
 *
 * @param writes counts by resource and verb, such as "pods/binding POST"
 * @param quiet whether the system stopped writing, Leases and UsageRecords aside, before the measurement ended
 */
public record RunCost(Map<String, ProcessCost> processes, Map<String, Long> writes, boolean quiet) {
    public static final String LEASES = "leases ";
    public static final String EVENTS = "events ";
    public static final String USAGE_RECORDS = "usagerecords ";

    /**
     * {@code timedCpuSeconds} covers the timed part of the run. {@code cpuSeconds} continues until the system's last
     * write.
     */
    public record ProcessCost(double timedCpuSeconds, double cpuSeconds, double peakMib) {}

    public static long countWrites(Map<String, Long> writes, String... excludedPrefixes) {
        return writes.entrySet().stream()
                .filter(kind -> Arrays.stream(excludedPrefixes).noneMatch(kind.getKey()::startsWith))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** Leaves out the writes that a timer causes, which go on while nothing changes. */
    public static long countNonPeriodicWrites(Map<String, Long> writes) {
        return countWrites(writes, LEASES, USAGE_RECORDS);
    }

    public long usageRecordWrites() {
        return countWrites(writes) - countWrites(writes, USAGE_RECORDS);
    }

    /** Sums a value over the named processes. One that the system does not run counts as 0. */
    public double sum(ToDoubleFunction<ProcessCost> metric, String... names) {
        return Arrays.stream(names)
                .map(processes::get)
                .filter(Objects::nonNull)
                .mapToDouble(metric)
                .sum();
    }
}
