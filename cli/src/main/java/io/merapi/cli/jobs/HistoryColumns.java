package io.merapi.cli.jobs;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.history.CauseKind;
import io.merapi.cli.objects.CauseSummary;
import io.merapi.cli.objects.HistorySummary;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.PodEventSummary;
import io.merapi.cli.objects.RunSummary;
import io.merapi.cli.output.OutputFormat;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the list of jobs shows of their histories. */
final class HistoryColumns {
    private static final int MAX_LENGTH = 100;

    private HistoryColumns() {}

    /** How long its present wait has lasted. */
    static String waiting(JobSummary job, Instant now) {
        return job.waiting() ? OutputFormat.age(job.waitingSince(), now) : "-";
    }

    /** Whether its wait is not simply its age. */
    static boolean waitsAgain(JobSummary job) {
        return job.waiting() && !job.waitingSince().equals(job.created());
    }

    /** The last thing that happened to it, or "-" if it has only started, or has completed without any trouble. */
    static String lastCause(JobSummary job) {
        int runs = job.runs().isEmpty() ? 0 : job.runs().getLast().number();
        CauseSummary cause = job.cause() != null ? job.cause() : latest(job);
        boolean uneventful = cause == null
                || (cause.kind().equals(CauseKind.COMPLETED.wire())
                        && runs <= 1
                        && job.podEvents().isEmpty());
        String words = job.evicting()
                ? job.message().replaceFirst("^it is ", "").split("[,:;] ", 2)[0]
                : cause == null || uneventful ? "-" : brief(cause);
        return runs > 1 ? words + " (" + runs + " runs)" : words;
    }

    private static @Nullable CauseSummary latest(JobSummary job) {
        RunSummary run = job.runs().reversed().stream()
                .filter(each -> each.cause() != null)
                .findFirst()
                .orElse(null);
        PodEventSummary event =
                job.podEvents().isEmpty() ? null : job.podEvents().getLast();
        if (run == null || (event != null && event.at().compareTo(run.end()) > 0)) {
            return event == null ? null : event.cause();
        }
        return run.cause();
    }

    /** Leaves out why the preemptor went first, which {@code why} shows. */
    private static String brief(CauseSummary cause) {
        String message = WireValues.textOr(cause.message(), cause.kind());
        int named = cause.preemptor().isEmpty() ? -1 : message.indexOf(cause.preemptor());
        return named < 0
                ? WireValues.truncate(message, MAX_LENGTH)
                : message.substring(0, named + cause.preemptor().length());
    }

    /** The items stay as the API server has them, so the histories are a field of the list. */
    static ObjectNode addTo(ObjectNode list, List<JobSummary> jobs) {
        for (JobSummary job : jobs) {
            list.withArrayProperty("histories")
                    .addObject()
                    .put("namespace", job.namespace())
                    .put("name", job.kindAndName())
                    .put("workload", job.workload())
                    .setAll(Json.MAPPER.<ObjectNode>valueToTree(HistorySummary.of(job)));
        }
        return list;
    }
}
