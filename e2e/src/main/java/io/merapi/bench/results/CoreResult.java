package io.merapi.bench.results;

import java.util.SortedMap;

/**
 * The scheduler's core alone.
 *
 * @param small placing a tenth of the pods on a tenth of the nodes
 * @param oneMoreJob seconds for a small job's whole life, by the number of pods that are running
 * @param turnover seconds from the end of a job to the next one's binds, by the number of unlike jobs that wait
 * @param reclaim seconds to choose the victims for a gang of a tenth of a full cluster, by the number of nodes
 */
public record CoreResult(
        PlacementResult small,
        PlacementResult large,
        SortedMap<Integer, Timing> oneMoreJob,
        SortedMap<Integer, Timing> turnover,
        SortedMap<Integer, Timing> reclaim) {
    /** The median of JMH's iterations, and their range. */
    public record Timing(double seconds, double least, double most) {}

    public record PlacementResult(int pods, int nodes, Timing time, double retainedMib) {}
}
