package io.merapi.bench.results;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.SortedMap;

/**
 * The result of one replay of a job trace.
 *
 * @param load the GPU time that arrives, as a multiple of the cluster's capacity
 * @param utilisation the fraction of GPUs in use while jobs arrive
 * @param waits the time to start, by the number of GPUs in the gang
 * @param worstWaitToBoundRatio the worst ratio, among the largest gangs, of the wait to its bound. The bound is the
 *     reservation threshold, plus the longest run time once for the gang's own reservation and once for each that is
 *     ahead of it
 */
public record TraceResult(
        SchedulerMode mode,
        double load,
        int jobs,
        double utilisation,
        SortedMap<Integer, WaitTimes> waits,
        @JsonProperty("overBound") double worstWaitToBoundRatio) {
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

    /** The mean and the longest time from a job's arrival to its start, in seconds. */
    public record WaitTimes(double mean, double worst) {}

    double worstWaitOfLargestGangs() {
        return waits.lastEntry().getValue().worst();
    }
}
