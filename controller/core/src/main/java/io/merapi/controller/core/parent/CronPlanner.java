package io.merapi.controller.core.parent;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.merapi.api.Wire;
import io.merapi.api.batch.ConcurrencyPolicy;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.CronJobSpec;
import io.merapi.api.batch.CronJobStatus;
import io.merapi.api.batch.CronJobTemplate;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.Schedule;
import io.merapi.controller.core.Notice;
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

/** Plans a CronJob. The same object, jobs and time give the same plan. */
public final class CronPlanner {
    private static final String SCHEDULED_AT = "volcano.sh/cronjob-scheduled-timestamp";
    private static final CronJobStatus NO_STATUS = new CronJobStatus(List.of(), null, null, Map.of());
    private static final int MISSES_WORTH_TELLING = 100;

    private final CronJob cron;
    private final CronJobSpec spec;
    private final CronJobStatus stored;
    private final List<Child> children;
    private final List<Child> active;
    private final Instant now;
    private final List<ParentAction> actions = new ArrayList<>();
    private final List<Notice> standing = new ArrayList<>();

    private CronPlanner(CronJob cron, List<Job> jobs, Instant now) {
        this.cron = cron;
        this.spec = cron.getSpec();
        this.stored = requireNonNullElse(cron.getStatus(), NO_STATUS);
        this.children = jobs.stream().map(Child::new).sorted(Child.OLDEST_FIRST).toList();
        this.active = children.stream()
                .filter(child -> !child.isGoing() && !child.hasEnded() && !child.isIn(JobPhase.ABORTED))
                .toList();
        this.now = now;
    }

    public static ParentPlan plan(CronJob cron, List<Job> jobs, Instant now) {
        return cron.getSpec() == null ? ParentPlan.of(List.of()) : new CronPlanner(cron, jobs, now).plan();
    }

    /** Whether the status has yet to note this job's run or its end. Were it deleted now, the run might be repeated. */
    public static boolean awaits(CronJob cron, Job job) {
        CronJobStatus stored = requireNonNullElse(cron.getStatus(), NO_STATUS);
        return stored.active().stream()
                        .anyMatch(entry -> job.getMetadata().getUid().equals(entry.getUid()))
                || scheduledAt(new Child(job))
                        .filter(Wire.instant(stored.lastScheduleTime())::isBefore)
                        .isPresent();
    }

    private ParentPlan plan() {
        Optional<Instant> lastRun =
                latest(stored.lastScheduleTime(), children.stream().flatMap(child -> scheduledAt(child).stream()));
        // History goes only when the status holds all that it has to tell.
        ParentAction.WriteStatus.of(cron, status(lastRun), endings()).ifPresentOrElse(actions::add, () -> {
            prune(requireNonNullElse(spec.successfulJobsHistoryLimit(), 3), JobPhase.COMPLETED);
            prune(requireNonNullElse(spec.failedJobsHistoryLimit(), 1), JobPhase.FAILED, JobPhase.TERMINATED);
        });
        Optional<Instant> next = Boolean.TRUE.equals(spec.suspend())
                ? Optional.empty()
                : run(lastRun.orElse(Wire.instant(cron.getMetadata().getCreationTimestamp())));
        return new ParentPlan(actions, standing, next.orElse(null));
    }

    private CronJobStatus status(Optional<Instant> lastRun) {
        Stream<Instant> successes = children.stream()
                .filter(child -> child.isIn(JobPhase.COMPLETED))
                .map(child -> Wire.instant(child.since()));
        return new CronJobStatus(
                active.stream()
                        .map(Child::ref)
                        .map(job -> new ObjectReference(
                                HasMetadata.getApiVersion(Job.class),
                                null,
                                "Job",
                                job.name(),
                                job.namespace(),
                                null,
                                job.uid()))
                        .toList(),
                lastRun.map(Wire::time).orElse(null),
                latest(stored.lastSuccessfulTime(), successes).map(Wire::time).orElse(null),
                stored.otherFields());
    }

    private static Optional<Instant> latest(@Nullable String stored, Stream<Instant> others) {
        return Stream.concat(Stream.ofNullable(stored).map(Wire::instant), others)
                .max(Comparator.naturalOrder());
    }

    private List<Notice> endings() {
        return children.stream()
                .filter(child -> child.hasEnded() && awaits(cron, child.job()))
                .map(child -> Notice.normal(
                        "SawCompletedJob",
                        "job " + child.name() + " is "
                                + child.phase().orElseThrow().wire()))
                .toList();
    }

    private void prune(int limit, JobPhase... phases) {
        children.reversed().stream()
                .filter(child -> !child.isGoing() && child.isIn(phases))
                .skip(Math.max(0, limit))
                .forEach(child -> actions.add(child.delete("SuccessfulDelete", "which is beyond the history limit")));
    }

    /** Returns when the next run is due. */
    private Optional<Instant> run(Instant last) {
        String reason = "InvalidTimeZone";
        ZoneId zone;
        Schedule schedule;
        try {
            zone = Schedule.zone(spec.timeZone());
            reason = "InvalidSchedule";
            schedule = Schedule.parse(Wire.text(spec.schedule(), ""), zone);
        } catch (IllegalArgumentException e) {
            standing.add(Notice.warning(reason, Wire.text(e.getMessage(), reason)));
            return Optional.empty();
        }
        var times = new DueTimes(schedule, last, now);
        Optional<Instant> due = times.latest();
        Long deadline = spec.startingDeadlineSeconds();
        if (due.isPresent()
                && deadline != null
                && Duration.between(due.get(), now).toSeconds() > deadline) {
            standing.add(Notice.warning(
                    "MissSchedule",
                    "the run of " + Wire.time(due.get()) + " is skipped, as it is more than " + deadline + " s late"));
        } else if (due.isPresent()) {
            if (deadline == null && times.exceed(MISSES_WORTH_TELLING)) {
                standing.add(Notice.warning(
                        "TooManyMissedTimes",
                        "more than " + MISSES_WORTH_TELLING + " runs were missed; only the latest is made up for"));
            }
            start(
                    schedule.jobName(cron.getMetadata().getName(), due.get()),
                    due.get().atZone(zone));
        }
        Optional<Instant> next = schedule.next(last, now);
        if (next.isEmpty()) {
            standing.add(Notice.warning("UnsupportedSchedule", "the schedule is never due"));
        }
        return next;
    }

    private void start(String name, ZonedDateTime due) {
        String policy = Wire.text(spec.concurrencyPolicy(), "");
        if (!active.isEmpty() && policy.equals(ConcurrencyPolicy.FORBID.wire())) {
            standing.add(Notice.normal(
                    "ForbidConcurrent",
                    "a run is due, and waits for job " + active.getFirst().name() + " to end"));
        } else if (!active.isEmpty() && policy.equals(ConcurrencyPolicy.REPLACE.wire())) {
            // Only once the status has its run, which would otherwise be due again.
            if (actions.stream().noneMatch(ParentAction.WriteStatus.class::isInstance)) {
                active.forEach(child -> actions.add(child.delete("ReplaceConcurrent", "to replace it with " + name)));
            }
        } else {
            Optional<CronJobTemplate> template = Optional.ofNullable(spec.jobTemplate());
            var metadata = new ObjectMeta();
            template.map(CronJobTemplate::metadata).ifPresent(given -> {
                metadata.getLabels().putAll(given.labels());
                metadata.getAnnotations().putAll(given.annotations());
            });
            metadata.getAnnotations().put(SCHEDULED_AT, DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(due));
            actions.add(ParentAction.CreateJob.of(
                    "run",
                    cron,
                    name,
                    metadata,
                    template.<Object>map(CronJobTemplate::spec).orElse(Map.of()),
                    "SuccessfulCreate"));
        }
    }

    private static Optional<Instant> scheduledAt(Child child) {
        return Optional.ofNullable(child.job().getMetadata().getAnnotations().get(SCHEDULED_AT))
                .map(Wire::instant)
                .map(time -> time.truncatedTo(ChronoUnit.SECONDS));
    }
}
