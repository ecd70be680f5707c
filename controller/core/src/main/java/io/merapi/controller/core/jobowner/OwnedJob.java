package io.merapi.controller.core.jobowner;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.write.EventContent;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A job of a CronJob or JobFlow, with the accessors that their planners need. */
public record OwnedJob(Job job) {
    public static final Comparator<OwnedJob> OLDEST_FIRST = Comparator.comparing(
                    (OwnedJob ownedJob) -> WireValues.timeOrEpoch(ownedJob.created()))
            .thenComparing(OwnedJob::name);

    public ObjectRef ref() {
        return ObjectRef.of(job.getMetadata());
    }

    public String name() {
        return job.getMetadata().getName();
    }

    public String created() {
        return job.getMetadata().getCreationTimestamp();
    }

    public boolean isTerminating() {
        return job.isMarkedForDeletion();
    }

    public Optional<JobStatus> status() {
        return Optional.ofNullable(job.getStatus());
    }

    /** A job that is about to be retried counts as Restarting, so that its owner does not take it for ended. */
    public Optional<JobPhase> phase() {
        if (CancelAndRetry.awaitsRetry(job)) {
            return Optional.of(JobPhase.RESTARTING);
        }
        return status().map(JobStatus::state).flatMap(state -> JobPhase.of(state.phase()));
    }

    public boolean isIn(JobPhase... phases) {
        return phase().filter(List.of(phases)::contains).isPresent();
    }

    public boolean hasEnded() {
        return phase().filter(JobPhase::isFinal).isPresent();
    }

    /** When it entered its phase. */
    public String phaseSince() {
        return status().map(JobStatus::state).map(JobState::lastTransitionTime).orElse(created());
    }

    public JobOwnerAction delete(String reason, String why) {
        return new JobOwnerAction.DeleteJob(
                ref(), List.of(EventContent.normal(reason, "deleted job " + name() + ", " + why)));
    }
}
