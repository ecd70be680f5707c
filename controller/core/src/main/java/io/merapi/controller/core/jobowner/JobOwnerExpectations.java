package io.merapi.controller.core.jobowner;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The pending writes of one CronJob, JobFlow or JobTemplate. It is planned again only when the caches show them all, so
 * a plan never overlooks a job that the previous one created. Not thread-safe.
 */
public final class JobOwnerExpectations {
    private final Expectations<JobOwnerAction> expectations = new Expectations<>();
    private List<EventContent> blockers = List.of();

    /**
     * Runs the planner unless a write is pending. Returns the actions to send now, and only the blockers that the
     * previous plan did not have.
     */
    public JobOwnerPlan plan(HasMetadata owner, List<Job> jobs, Supplier<JobOwnerPlan> planner, Instant now) {
        List.copyOf(expectations.pending()).stream()
                .filter(action -> isObserved(action, owner, jobs))
                .forEach(action -> expectations.clear(action.key()));
        if (!expectations.pending().isEmpty()) {
            return JobOwnerPlan.of(List.of());
        }
        JobOwnerPlan plan = planner.get();
        List<JobOwnerAction> actions = plan.actions().stream()
                .filter(action -> expectations.allows(action, now))
                .toList();
        actions.forEach(expectations::expect);
        List<EventContent> newBlockers = plan.blockers().stream()
                .filter(event -> !blockers.contains(event))
                .toList();
        blockers = plan.blockers();
        return new JobOwnerPlan(
                actions,
                newBlockers,
                Stream.concat(Stream.ofNullable(plan.requeueAt()), expectations.nextRetry(now).stream())
                        .min(Comparator.naturalOrder())
                        .orElse(null));
    }

    private static boolean isObserved(JobOwnerAction action, HasMetadata owner, List<Job> jobs) {
        Stream<OwnedJob> ownedJobs = jobs.stream().map(OwnedJob::new);
        return switch (action) {
            case JobOwnerAction.CreateJob create ->
                ownedJobs.anyMatch(ownedJob -> ownedJob.name().equals(create.name()));
            case JobOwnerAction.DeleteJob delete ->
                ownedJobs.noneMatch(ownedJob -> ownedJob.ref().equals(delete.job()) && !ownedJob.isTerminating());
            case JobOwnerAction.Annotate annotate ->
                Stream.<HasMetadata>concat(Stream.of(owner), jobs.stream())
                        .map(HasMetadata::getMetadata)
                        .noneMatch(object -> annotate.object().uid().equals(object.getUid())
                                && annotate.version().equals(object.getResourceVersion()));
            case JobOwnerAction.WriteStatus write ->
                !write.version().equals(owner.getMetadata().getResourceVersion());
        };
    }

    /** Returns the events to record. */
    public List<EventContent> onReply(JobOwnerAction action, WriteOutcome outcome, Instant now) {
        Optional<String> failure = expectations.onReply(action, outcome, now);
        return outcome.kind() == WriteOutcome.Kind.ACCEPTED
                ? action.events()
                : failure.stream()
                        .map(message -> switch (action) {
                            case JobOwnerAction.CreateJob create ->
                                EventContent.warning(
                                        "FailedCreate", "cannot create job " + create.name() + ": " + message);
                            case JobOwnerAction.DeleteJob delete ->
                                EventContent.warning(
                                        "FailedDelete",
                                        "cannot delete job " + delete.job().name() + ": " + message);
                            case JobOwnerAction.Annotate annotate ->
                                EventContent.warning(
                                        "FailedUpdate",
                                        "cannot update " + annotate.object().name() + ": " + message);
                            case JobOwnerAction.WriteStatus _ ->
                                EventContent.warning("FailedUpdate", "cannot write the status: " + message);
                        })
                        .toList();
    }

    /** See {@link Expectations#expire}. */
    public List<JobOwnerAction> expire(Instant now) {
        return expectations.expire(now);
    }

    /** For when an edit may have removed the cause of the failures. */
    public void resetBackoff() {
        expectations.resetBackoff();
    }
}
