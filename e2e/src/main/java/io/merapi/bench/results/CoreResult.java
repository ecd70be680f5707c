package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.SortedMap;

/**
 * The results of the JMH benchmarks of the scheduler's core.
 *
 * @param small the placement benchmark with a tenth of the pods and nodes of {@code large}
 * @param oneMoreJob the time to bind, run and delete a small job, by the number of running pods
 * @param turnover the time from the end of one job until the next is bound, by the number of distinct pending jobs
 * @param reclaim the time to choose victims for a gang that needs a tenth of a full cluster, by the number of nodes
 */
public record CoreResult(
        PlacementResult small,
        PlacementResult large,
        SortedMap<Integer, Timing> oneMoreJob,
        SortedMap<Integer, Timing> turnover,
        SortedMap<Integer, Timing> reclaim) {
    /** The median of JMH's iterations, and their range. */
    public record Timing(
            double seconds,
            @JsonProperty("least") double min,
            @JsonProperty("most") double max) {}

    public record PlacementResult(int pods, int nodes, Timing time, double retainedMib) {}
}
