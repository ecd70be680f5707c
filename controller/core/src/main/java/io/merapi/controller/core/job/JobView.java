package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.QueueFact;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a job's plan follows from.
 *
 * @param pods by name: the job's own, and those left by an earlier job of the same name
 * @param departed pods that were seen to end, and were deleted before the status recorded it
 * @param unconfirmedLoss the number of the latest deletion of a pod or group, or 0 if the job is known to have outlived it
 * @param statusBehindSince since when the status has been waiting to be written
 */
public record JobView(
        Job job,
        Blueprint blueprint,
        Map<String, PodFact> pods,
        Collection<PodFact> departed,
        @Nullable GroupFact group,
        Surroundings surroundings,
        Attempts<JobAction> attempts,
        long unconfirmedLoss,
        @Nullable Instant statusBehindSince,
        Instant statusSentAt) {
    private static final JobStatus NO_STATUS = Json.MAPPER.convertValue(Json.object(), JobStatus.class);

    /** The cluster's queues, and the values of its priority classes, by name. */
    public record Surroundings(Map<String, QueueFact> queues, Map<String, Integer> priorities) {}

    ObjectRef ref() {
        return ObjectRef.of(job.getMetadata());
    }

    JobStatus status() {
        return requireNonNullElse(job.getStatus(), NO_STATUS);
    }

    JobState state() {
        return requireNonNullElse(status().state(), new JobState(null, null, null, null, Map.of()));
    }

    /** The phase as stored; a new job is Pending. */
    JobPhase phase() {
        return JobPhase.of(state().phase()).orElse(JobPhase.PENDING);
    }

    @Nullable
    QueueFact queue() {
        return surroundings.queues().get(blueprint.spec().queueOrDefault());
    }

    boolean forwarded() {
        QueueFact queue = queue();
        return queue != null && queue.forwards();
    }
}
