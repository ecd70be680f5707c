package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.SortedMap;

/**
 * One replay of a trace.
 *
 * @param load the work that arrives, as a multiple of what the cluster can do
 * @param utilisation of the GPUs, while jobs arrive
 * @param waits by the number of GPUs in the gang
 * @param overBound the highest ratio of a largest gang's wait to the threshold plus the longest run for its own reservation and for each ahead
 */
public record TraceResult(
        SchedulerMode mode,
        double load,
        int jobs,
        double utilisation,
        SortedMap<Integer, WaitTimes> waits,
        double overBound) {
    public enum SchedulerMode {
        NEITHER,
        RESERVATION,
        BACKFILL;

        @JsonValue
        @Override
        public String toString() {
            return switch (this) {
                case NEITHER -> "no reservation";
                case RESERVATION -> "reservation";
                case BACKFILL -> "reservation and backfill";
            };
        }
    }

    /** In seconds. */
    public record WaitTimes(double mean, double worst) {}

    double worstOfLargest() {
        return waits.lastEntry().getValue().worst();
    }
}
