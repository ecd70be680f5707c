package io.merapi.cli.objects;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code jobs} and {@code why} print of a job's history as JSON. {@link JobSummary} describes the fields. */
public record HistorySummary(
        String waitingSince,
        boolean evicting,
        String outcome,
        @Nullable CauseSummary cause,
        List<RunSummary> runs,
        List<PodEventSummary> podEvents) {
    public static final HistorySummary NONE = new HistorySummary("", false, "", null, List.of(), List.of());

    public static HistorySummary of(JobSummary job) {
        return new HistorySummary(
                job.waitingSince(), job.evicting(), job.outcome(), job.cause(), job.runs(), job.podEvents());
    }
}
