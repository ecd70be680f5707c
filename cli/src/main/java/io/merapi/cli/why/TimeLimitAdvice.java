package io.merapi.cli.why;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.JobTimeLimit;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What {@code why} says of a job's limit on running time: how much of it is left, and how to get more. */
final class TimeLimitAdvice {
    private TimeLimitAdvice() {}

    static List<String> notes(ExplainedWorkload workload, Instant now) {
        StoredObject job = workload.job();
        StoredObject group = workload.group();
        boolean ended = job != null
                ? JobSummary.ofJob(job, group).isOver()
                : group == null || JobSummary.ofGroup(group).isOver();
        return JobTimeLimit.of(job, group, now).stream()
                .filter(limit -> !ended && limit.left().isPositive())
                .map(limit -> "It has " + OutputFormat.duration(limit.left().toSeconds())
                        + " left of its time limit of " + limit.description() + ".")
                .toList();
    }

    /** For a group that has used up its limit: the most that its queue allows, or else twice what it has had. */
    static Optional<Remedy> raiseLimit(StoredObject group, KubectlRemedyFactory kubectl) {
        RunTimeRecord record = RunTimeRecord.fromAnnotation(group.annotation(Keys.RUN_TIME));
        if (record == null || record.stage() != RunTimeRecord.Stage.EXCEEDED) {
            return Optional.empty();
        }
        Duration limit = Optional.ofNullable(record.terms().max())
                .orElseGet(() -> Duration.ofMinutes(2 * (record.ran().toMinutes() + 1)));
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/annotations").put(Keys.ACTIVE_DEADLINE, GoDurations.format(limit));
        return Optional.of(kubectl.patch("goes on with a time limit of " + GoDurations.format(limit), group, patch));
    }
}
