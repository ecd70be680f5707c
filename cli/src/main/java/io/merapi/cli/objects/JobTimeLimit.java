package io.merapi.cli.objects;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.controller.core.job.lifecycle.RunningTime;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The limit on a job's running time, once the job has started.
 *
 * @param description the length and where it comes from
 * @param running whether the time is running down
 */
public record JobTimeLimit(String description, Duration left, boolean running) {
    /** Either object may be null. A vcjob's own copy of the record serves while it has no PodGroup. */
    public static Optional<JobTimeLimit> of(@Nullable StoredObject job, @Nullable StoredObject group, Instant now) {
        var controlledResources = new HashMap<String, String>();
        if (job != null) {
            job.status()
                    .path("controlledResources")
                    .forEachEntry((key, value) -> controlledResources.put(key, value.asText()));
        }
        RunTimeRecord record = group == null ? null : RunTimeRecord.fromAnnotation(group.annotation(Keys.RUN_TIME));
        record = record != null ? record : RunTimeRecord.fromAnnotation(controlledResources.get(Keys.RUN_TIME));
        if (record != null) {
            RunTimeLimit limit = record.limit();
            Instant deadline = record.deadline(now);
            return limit == null || deadline == null
                    ? Optional.empty()
                    : Optional.of(new JobTimeLimit(
                            limit.describe(record.queue()), Duration.between(now, deadline), record.running()));
        }
        return JobAnnotations.activeDeadline(job == null ? null : job.annotation(Keys.ACTIVE_DEADLINE))
                .flatMap(length -> new RunningTime(controlledResources)
                        .whenItReaches(length)
                        .map(end -> new JobTimeLimit(
                                new RunTimeLimit(length, RunTimeLimit.Source.STATED).describe(""),
                                Duration.between(now, end),
                                true)));
    }
}
