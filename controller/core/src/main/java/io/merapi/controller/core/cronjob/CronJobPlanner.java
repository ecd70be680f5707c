package io.merapi.controller.core.cronjob;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.batch.ConcurrencyPolicy;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.CronJobSpec;
import io.merapi.api.batch.CronJobStatus;
import io.merapi.api.batch.CronJobTemplate;
import io.merapi.api.batch.CronRuns;
import io.merapi.api.batch.CronSchedule;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.core.jobowner.OwnedJob;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a CronJob's writes: its status, the job of a due run, and the deletion of old jobs. The same inputs give the
 * same plan.
 */
public final class CronJobPlanner {
    private static final CronJobStatus NO_STATUS = new CronJobStatus(List.of(), null, null, Map.of());
    private static final int MISSES_BEFORE_WARNING = 100;

    private final CronJob cronJob;
    private final CronJobSpec spec;
    private final CronJobStatus stored;
    private final List<OwnedJob> ownedJobs;
    private final List<OwnedJob> active;
    private final Instant now;
    private final List<JobOwnerAction> actions = new ArrayList<>();
    private final List<EventContent> blockers = new ArrayList<>();

    private CronJobPlanner(CronJob cronJob, List<Job> jobs, Instant now) {
        this.cronJob = cronJob;
        this.spec = cronJob.getSpec();
        this.stored = requireNonNullElse(cronJob.getStatus(), NO_STATUS);
        this.ownedJobs =
                jobs.stream().map(OwnedJob::new).sorted(OwnedJob.OLDEST_FIRST).toList();
        this.active = ownedJobs.stream()
                .filter(ownedJob ->
                        !ownedJob.isTerminating() && !ownedJob.hasEnded() && !ownedJob.isIn(JobPhase.ABORTED))
                .toList();
        this.now = now;
    }

    public static JobOwnerPlan plan(CronJob cronJob, List<Job> jobs, Instant now) {
        return cronJob.getSpec() == null ? JobOwnerPlan.of(List.of()) : new CronJobPlanner(cronJob, jobs, now).plan();
    }

    /**
     * Whether the CronJob's status has yet to record this job's run or its end. If the job were deleted now, the run
     * might be repeated.
     */
    public static boolean awaitsResultOf(CronJob cronJob, Job job) {
        CronJobStatus stored = requireNonNullElse(cronJob.getStatus(), NO_STATUS);
        return stored.active().stream()
                        .anyMatch(entry -> job.getMetadata().getUid().equals(entry.getUid()))
                || scheduledAt(new OwnedJob(job))
                        .filter(WireValues.timeOrEpoch(stored.lastScheduleTime())::isBefore)
                        .isPresent();
    }

    private JobOwnerPlan plan() {
        Optional<Instant> lastRun = latest(
                stored.lastScheduleTime(), ownedJobs.stream().flatMap(ownedJob -> scheduledAt(ownedJob).stream()));
        // Old jobs are deleted only when the status is up to date, because it is computed from them.
        JobOwnerAction.WriteStatus.of(cronJob, status(lastRun), finishedJobEvents())
                .ifPresentOrElse(actions::add, () -> {
                    pruneHistory(requireNonNullElse(spec.successfulJobsHistoryLimit(), 3), JobPhase.COMPLETED);
                    pruneHistory(
                            requireNonNullElse(spec.failedJobsHistoryLimit(), 1), JobPhase.FAILED, JobPhase.TERMINATED);
                });
        Optional<Instant> next = Boolean.TRUE.equals(spec.suspend())
                ? Optional.empty()
                : startDueRun(lastRun.orElse(
                        WireValues.timeOrEpoch(cronJob.getMetadata().getCreationTimestamp())));
        return new JobOwnerPlan(actions, blockers, next.orElse(null));
    }

    private CronJobStatus status(Optional<Instant> lastRun) {
        Stream<Instant> successes = ownedJobs.stream()
                .filter(ownedJob -> ownedJob.isIn(JobPhase.COMPLETED))
                .map(ownedJob -> WireValues.timeOrEpoch(ownedJob.phaseSince()));
        return new CronJobStatus(
                active.stream()
                        .map(OwnedJob::ref)
                        .map(job -> new ObjectReference(
                                HasMetadata.getApiVersion(Job.class),
                                null,
                                "Job",
                                job.name(),
                                job.namespace(),
                                null,
                                job.uid()))
                        .toList(),
                lastRun.map(WireValues::formatTime).orElse(null),
                latest(stored.lastSuccessfulTime(), successes)
                        .map(WireValues::formatTime)
                        .orElse(null),
                stored.otherFields());
    }

    private static Optional<Instant> latest(@Nullable String stored, Stream<Instant> others) {
        return Stream.concat(Stream.ofNullable(stored).map(WireValues::timeOrEpoch), others)
                .max(Comparator.naturalOrder());
    }

    private List<EventContent> finishedJobEvents() {
        return ownedJobs.stream()
                .filter(ownedJob -> ownedJob.hasEnded() && awaitsResultOf(cronJob, ownedJob.job()))
                .map(ownedJob -> EventContent.normal(
                        "SawCompletedJob",
                        "job " + ownedJob.name() + " is "
                                + ownedJob.phase().orElseThrow().wire()))
                .toList();
    }

    /** It keeps those that ended last. By age, an old run that was retried or cancelled would go as soon as it ended. */
    private void pruneHistory(int limit, JobPhase... phases) {
        ownedJobs.reversed().stream()
                .filter(ownedJob -> !ownedJob.isTerminating() && ownedJob.isIn(phases))
                .sorted(Comparator.comparing((OwnedJob ownedJob) -> WireValues.timeOrEpoch(ownedJob.phaseSince()))
                        .reversed())
                .skip(Math.max(0, limit))
                .forEach(ownedJob ->
                        actions.add(ownedJob.delete("SuccessfulDelete", "which is beyond the history limit")));
    }

    /** Returns when the next run is due. */
    private Optional<Instant> startDueRun(Instant last) {
        String reason = "InvalidTimeZone";
        ZoneId zone;
        CronSchedule schedule;
        try {
            zone = CronSchedule.zone(spec.timeZone());
            reason = "InvalidSchedule";
            schedule = CronSchedule.parse(WireValues.textOr(spec.schedule(), ""), zone);
        } catch (IllegalArgumentException e) {
            blockers.add(EventContent.warning(reason, WireValues.textOr(e.getMessage(), reason)));
            return Optional.empty();
        }
        var times = new DueScheduleTimes(schedule, last, now);
        Optional<Instant> due = times.latest();
        Long deadline = spec.startingDeadlineSeconds();
        if (due.isPresent()
                && deadline != null
                && Duration.between(due.get(), now).toSeconds() > deadline) {
            blockers.add(EventContent.warning(
                    "MissSchedule",
                    "the run of " + WireValues.formatTime(due.get()) + " is skipped, as it is more than " + deadline
                            + " s late"));
        } else if (due.isPresent()) {
            if (deadline == null && times.exceed(MISSES_BEFORE_WARNING)) {
                blockers.add(EventContent.warning(
                        "TooManyMissedTimes",
                        "more than " + MISSES_BEFORE_WARNING + " runs were missed; only the latest is made up for"));
            }
            createJob(
                    schedule.jobName(cronJob.getMetadata().getName(), due.get()),
                    due.get().atZone(zone));
        }
        Optional<Instant> next = schedule.next(last, now);
        if (next.isEmpty()) {
            blockers.add(EventContent.warning("UnsupportedSchedule", "the schedule is never due"));
        }
        return next;
    }

    private void createJob(String name, ZonedDateTime due) {
        String policy = WireValues.textOr(spec.concurrencyPolicy(), "");
        // As in Kubernetes, a run that a user has started is never replaced.
        List<OwnedJob> replaceable = active.stream()
                .filter(ownedJob -> !CronRuns.isManual(ownedJob.job().getMetadata()))
                .toList();
        if (!active.isEmpty() && policy.equals(ConcurrencyPolicy.FORBID.wire())) {
            blockers.add(EventContent.normal(
                    "ForbidConcurrent",
                    "a run is due, and waits for job " + active.getFirst().name() + " to end"));
        } else if (!replaceable.isEmpty() && policy.equals(ConcurrencyPolicy.REPLACE.wire())) {
            // A job is replaced only once the status records its run. Otherwise that run would be due again after the
            // deletion.
            if (actions.stream().noneMatch(JobOwnerAction.WriteStatus.class::isInstance)) {
                replaceable.forEach(
                        ownedJob -> actions.add(ownedJob.delete("ReplaceConcurrent", "to replace it with " + name)));
            }
        } else {
            Optional<CronJobTemplate> template = Optional.ofNullable(spec.jobTemplate());
            var metadata = new ObjectMeta();
            template.map(CronJobTemplate::metadata).ifPresent(given -> {
                metadata.getLabels().putAll(given.labels());
                metadata.getAnnotations().putAll(given.annotations());
            });
            metadata.getAnnotations().put(CronRuns.SCHEDULED_AT, DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(due));
            actions.add(JobOwnerAction.CreateJob.of(
                    "run",
                    cronJob,
                    Users.passedOnBy(cronJob.getMetadata()),
                    name,
                    metadata,
                    template.<Object>map(CronJobTemplate::spec).orElse(Map.of()),
                    "SuccessfulCreate"));
        }
    }

    private static Optional<Instant> scheduledAt(OwnedJob ownedJob) {
        return Optional.ofNullable(ownedJob.job().getMetadata().getAnnotations().get(CronRuns.SCHEDULED_AT))
                .map(WireValues::timeOrEpoch)
                .map(time -> time.truncatedTo(ChronoUnit.SECONDS));
    }
}
