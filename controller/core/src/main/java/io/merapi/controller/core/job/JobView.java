package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.CommandFact;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.plugins.CompanionFact;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a job's plan follows from.
 *
 * @param pods by name: the job's own, and those left by an earlier job of the same name
 * @param departed pods that went before the status recorded their creation or their end
 * @param companions by key: the job's own, and those left by an earlier job of the same name
 * @param commands oldest first
 * @param unconfirmedLoss the number of the latest deletion of a pod or group, or 0 if the job is known to have outlived it
 * @param statusBehindSince since when the status has been waiting to be written
 */
public record JobView(
        Job job,
        Blueprint blueprint,
        Map<String, PodFact> pods,
        Collection<PodFact> departed,
        @Nullable GroupFact group,
        Map<String, CompanionFact> companions,
        List<CommandFact> commands,
        Surroundings surroundings,
        Attempts<JobAction> attempts,
        RejectedPods rejected,
        long unconfirmedLoss,
        @Nullable Instant statusBehindSince,
        Instant statusSentAt) {
    private static final JobStatus NO_STATUS = Json.MAPPER.convertValue(Json.object(), JobStatus.class);

    /**
     * What the cluster holds beside the job.
     *
     * @param queues by name
     * @param gpuKinds by name
     * @param priorities the value of each priority class
     * @param claims as namespace/name
     * @param nodes the state of the node of each name
     * @param awaited whether a CronJob or JobFlow has yet to note that a job has ended
     * @param schedulerNames the names that our scheduler answers to
     */
    public record Surroundings(
            Map<String, QueueFact> queues,
            Map<String, GpuKindSpec> gpuKinds,
            Map<String, Integer> priorities,
            Set<String> claims,
            Function<String, NodeState> nodes,
            Predicate<Job> awaited,
            Set<String> schedulerNames) {}

    @Nullable
    String annotation(String key) {
        return job.getMetadata().getAnnotations().get(key);
    }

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

    /** Why the pod of this name may not be created yet, after kubelets have rejected its predecessors. */
    Optional<Cause> rejectionBackoff(String pod, Instant now) {
        return rejected.backoff(pod, surroundings.schedulerNames(), now);
    }

    GpuChoice gpuChoice() {
        return group == null ? GpuChoice.NONE : group.gpuChoice();
    }

    boolean forwarded() {
        QueueFact queue = queue();
        return queue != null && queue.forwards();
    }
}
