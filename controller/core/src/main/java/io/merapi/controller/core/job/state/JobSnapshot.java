package io.merapi.controller.core.job.state;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.write.Expectations;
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
 * All the inputs for planning one job.
 *
 * @param pods by name: the job's own, and those left by an earlier job of the same name
 * @param deletedPods pods that were deleted before the status recorded their creation or their result
 * @param dependents by key: the job's own, and those left by an earlier job of the same name
 * @param commands oldest first
 * @param unconfirmedDeletion the sequence number of the latest deletion of an object that the job owns, or 0 if the job
 * has been confirmed to exist since
 * @param statusStaleSince when the stored status was first found out of date, or null
 */
public record JobSnapshot(
        Job job,
        ResolvedJobSpec resolved,
        Map<String, JobPodFacts> pods,
        Collection<JobPodFacts> deletedPods,
        @Nullable PodGroupStateFacts group,
        Map<String, DependentResourceFacts> dependents,
        List<CommandFacts> commands,
        ClusterLookups cluster,
        Expectations<JobAction> expectations,
        RejectedPodBackoff rejected,
        long unconfirmedDeletion,
        @Nullable Instant statusStaleSince,
        Instant statusSentAt) {
    private static final JobStatus NO_STATUS = Json.MAPPER.convertValue(Json.object(), JobStatus.class);

    /**
     * Live views of the rest of the cluster.
     *
     * @param queues by name
     * @param gpuKinds by name
     * @param priorities the value of each PriorityClass
     * @param claims the PersistentVolumeClaims, as namespace/name
     * @param nodes the reachability of a node, by name
     * @param awaitedByOwner whether a job's CronJob or JobFlow has yet to record its end
     * @param schedulerNames the values of schedulerName that mean our scheduler
     */
    public record ClusterLookups(
            Map<String, QueueStateFacts> queues,
            Map<String, ResolvedGpuKind> gpuKinds,
            Map<String, Integer> priorities,
            Set<String> claims,
            Function<String, NodeReachability> nodes,
            Predicate<Job> awaitedByOwner,
            Set<String> schedulerNames) {}

    public @Nullable String annotation(String key) {
        return job.getMetadata().getAnnotations().get(key);
    }

    public ObjectRef ref() {
        return ObjectRef.of(job.getMetadata());
    }

    public JobStatus status() {
        return requireNonNullElse(job.getStatus(), NO_STATUS);
    }

    public JobState state() {
        return requireNonNullElse(status().state(), new JobState(null, null, null, null, Map.of()));
    }

    /** The phase as stored; a new job is Pending. */
    public JobPhase phase() {
        return JobPhase.of(state().phase()).orElse(JobPhase.PENDING);
    }

    public @Nullable QueueStateFacts queue() {
        return cluster.queues().get(resolved.spec().queueOrDefault());
    }

    /** Why the pod of this name may not be created yet, after kubelets have rejected its predecessors. */
    public Optional<StatusReason> rejectionBackoff(String pod, Instant now) {
        return rejected.backoff(pod, cluster.schedulerNames(), now);
    }

    public GpuChoiceAnnotation gpuChoice() {
        return group == null ? GpuChoiceAnnotation.NONE : group.gpuChoice();
    }

    public boolean isForwarded() {
        QueueStateFacts queue = queue();
        return queue != null && queue.forwardsJobs();
    }
}
