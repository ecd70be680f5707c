package io.merapi.api.history;

import io.merapi.api.Keys;
import java.time.Instant;
import java.util.Optional;

/**
 * How a batch/v1 Job has ended, or that it is suspended, as its PodGroup has it in {@link Keys#WORKLOAD_END}. Such a Job
 * deletes its pods, so from the pods alone its group would seem to wait for new ones.
 */
public record WorkloadEnd(Instant at, Cause cause) {
    /** Empty for a text that cannot be parsed. */
    public static Optional<WorkloadEnd> parse(String annotation) {
        return HistoryLines.parsePodEvent(annotation).map(event -> new WorkloadEnd(event.at(), event.cause()));
    }

    public String toAnnotation() {
        return HistoryLines.format(new PodEvent(at, cause, 0));
    }
}
