package io.merapi.controller.core.parent;

import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.Notice;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A job, as the object that made it sees it. */
record Child(Job job) {
    static final Comparator<Child> OLDEST_FIRST =
            Comparator.comparing((Child child) -> Wire.instant(child.created())).thenComparing(Child::name);

    ObjectRef ref() {
        return ObjectRef.of(job.getMetadata());
    }

    String name() {
        return job.getMetadata().getName();
    }

    String created() {
        return job.getMetadata().getCreationTimestamp();
    }

    boolean isGoing() {
        return job.isMarkedForDeletion();
    }

    Optional<JobStatus> status() {
        return Optional.ofNullable(job.getStatus());
    }

    Optional<JobPhase> phase() {
        return status().map(JobStatus::state).flatMap(state -> JobPhase.of(state.phase()));
    }

    boolean isIn(JobPhase... phases) {
        return phase().filter(List.of(phases)::contains).isPresent();
    }

    boolean hasEnded() {
        return phase().filter(JobPhase::isFinal).isPresent();
    }

    /** When it entered its phase. */
    String since() {
        return status().map(JobStatus::state).map(JobState::lastTransitionTime).orElse(created());
    }

    ParentAction delete(String reason, String why) {
        return new ParentAction.DeleteJob(ref(), List.of(Notice.normal(reason, "deleted job " + name() + ", " + why)));
    }
}
