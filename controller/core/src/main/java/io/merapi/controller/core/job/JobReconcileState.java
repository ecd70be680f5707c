package io.merapi.controller.core.job;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.RejectedPodBackoff;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the controller remembers of one job between plans. It belongs to one UID, so a new job of the same name starts
 * without it.
 */
final class JobReconcileState {
    final String uid;
    final Expectations<JobAction> expectations = new Expectations<>();
    final DeletedPodTracker deletedPods = new DeletedPodTracker();
    final RejectedPodBackoff rejectedPods = new RejectedPodBackoff();

    private ResolvedJobSpec resolved;
    private @Nullable Long generation;

    /**
     * How many of the job's objects were seen to be deleted, and after which of those the job was last confirmed to
     * exist.
     */
    private long deletions;

    private long confirmedDeletions;
    private @Nullable Instant statusStaleSince;
    private Instant statusSentAt = Instant.EPOCH;

    JobReconcileState(Job job) {
        this.uid = job.getMetadata().getUid();
        this.generation = job.getMetadata().getGeneration();
        this.resolved = ResolvedJobSpec.of(job);
    }

    ResolvedJobSpec resolved() {
        return resolved;
    }

    /** Takes in the latest version of the job, and clears the expectations of the writes that it shows. */
    void observe(Job job) {
        ObjectMeta metadata = job.getMetadata();
        if (!Objects.equals(generation, metadata.getGeneration())) {
            generation = metadata.getGeneration();
            resolved = ResolvedJobSpec.of(job);
            expectations.resetBackoff();
            expectations.clear(JobAction.CLAIM_NAMES);
        }
        if (expectations.pending(JobAction.EXPIRY) instanceof JobAction.DeleteJob(String version)
                && !version.equals(metadata.getResourceVersion())) {
            expectations.clear(JobAction.EXPIRY);
        }
        if (expectations.pending(JobAction.STATUS) instanceof JobAction.WriteStatus write
                && !write.version().equals(metadata.getResourceVersion())) {
            expectations.clear(JobAction.STATUS);
        }
        if ("true".equals(metadata.getAnnotations().get(Keys.JOB_FORWARDING))) {
            expectations.clear(JobAction.FORWARDING);
        }
        deletedPods.observeJob(job, resolved);
    }

    JobSnapshot snapshot(
            Job job,
            Map<String, JobPodFacts> pods,
            @Nullable PodGroupStateFacts group,
            Map<String, DependentResourceFacts> dependents,
            List<CommandFacts> commands,
            JobSnapshot.ClusterLookups cluster) {
        return new JobSnapshot(
                job,
                resolved,
                pods,
                deletedPods.pods(),
                group,
                dependents,
                commands.stream().filter(command -> command.isFor(uid)).toList(),
                cluster,
                expectations,
                rejectedPods,
                deletions == confirmedDeletions ? 0 : deletions,
                statusStaleSince,
                statusSentAt);
    }

    /** Records the plan's actions as pending. */
    void expect(JobPlan plan, Instant now) {
        if (!plan.statusStale()) {
            deletedPods.forgetRecorded();
            statusStaleSince = null;
        } else if (statusStaleSince == null) {
            statusStaleSince = now;
        }
        for (JobAction action : plan.actions()) {
            expectations.expect(action);
            if (action instanceof JobAction.WriteStatus) {
                statusSentAt = now;
                statusStaleSince = null;
            }
        }
    }

    /**
     * The deletion may mean that the job itself is being deleted, so nothing is created until {@link
     * JobAction.ConfirmJobExists}.
     */
    void countDeletion() {
        deletions++;
    }

    Optional<String> onReply(JobAction action, WriteOutcome outcome, Instant now) {
        Optional<String> failure = expectations.onReply(action, outcome, now);
        // A read causes no watch event, so its reply clears the expectation.
        if (action instanceof JobAction.ConfirmJobExists(long deletionNumber)
                && outcome.kind() == WriteOutcome.Kind.ACCEPTED) {
            confirmedDeletions = deletionNumber;
            expectations.clear(action.key());
        }
        return failure;
    }
}
