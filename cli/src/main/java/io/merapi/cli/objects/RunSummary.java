package io.merapi.cli.objects;

import io.merapi.api.WireValues;
import io.merapi.api.history.Cause;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a job. The components are the fields of the JSON output.
 *
 * @param number it counts from 1, and includes the runs that the history has dropped
 * @param end in RFC 3339 like the start, or empty while it runs
 * @param cause why it ended, or null while it runs
 */
public record RunSummary(
        int number, String start, String end, @Nullable CauseSummary cause) {
    /** The oldest first. */
    static List<RunSummary> allOf(JobHistory history) {
        var all = new ArrayList<RunSummary>();
        for (Run run : history.runs()) {
            Instant end = run.end();
            Cause cause = run.cause();
            all.add(new RunSummary(
                    history.droppedRuns() + all.size() + 1,
                    WireValues.formatTime(run.start()),
                    end == null ? "" : WireValues.formatTime(end),
                    cause == null ? null : CauseSummary.of(cause)));
        }
        return List.copyOf(all);
    }
}
