package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.IdleSettings;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobCondition;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.batch.TaskCounts;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.PodPhase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The status that a job should have, and how soon it is worth a write. */
final class StatusReport {
    /** Up to this size, a status write is a noticeable part of what a job costs. */
    private static final int SMALL_JOB = 100;

    private static final Duration MILESTONE_GAP = Duration.ofMillis(200);
    private static final Duration PROGRESS_GAP = Duration.ofSeconds(1);
    private static final Duration HOLD = Duration.ofMillis(250);
    private static final Duration HOLD_FOR_FIRST_STATUS = Duration.ofMillis(500);
    private static final Duration HOLD_FOR_OWN_WRITES = Duration.ofSeconds(10);

    /** The key in the record for how the job ended. It has no dot or slash, so that a workflow's condition can name it. */
    private static final String OUTCOME = "merapi-outcome";

    private final JobView view;
    private final JobStatus stored;
    private final Step step;
    private final JobPhase phase;
    private final Cause cause;
    private final Instant now;
    private final JobStatus wanted;

    StatusReport(JobView view, Census census, Step step, Cause cause, Instant now) {
        this.view = view;
        this.stored = view.status();
        this.step = step;
        this.phase = step.phase();
        this.cause = cause;
        this.now = now;
        this.wanted = assemble(census);
    }

    boolean behind() {
        return !wanted.equals(stored);
    }

    /**
     * Milestones go out at once. Anything else is held for a moment, since it is usually about to change again: a gang that
     * starts without a wait gets one write.
     */
    Instant due(boolean creating) {
        boolean small = view.blueprint().replicas() <= SMALL_JOB;

        if (isMilestone() || (small && hasNews())) {
            return view.statusSentAt().plus(MILESTONE_GAP);
        }
        Duration hold = HOLD;
        if (cause.warning() == null && view.state().phase() == null) {
            hold = HOLD_FOR_FIRST_STATUS;
        } else if (cause.warning() == null && small && creating) {
            hold = HOLD_FOR_OWN_WRITES;
        }
        Instant held = requireNonNullElse(view.statusBehindSince(), now).plus(hold);
        Instant spaced = view.statusSentAt().plus(PROGRESS_GAP);
        return held.isAfter(spaced) ? held : spaced;
    }

    JobAction.WriteStatus write() {
        return new JobAction.WriteStatus(
                view.job().getMetadata().getResourceVersion(),
                MergePatch.between(stored, wanted),
                entering() ? phase : null,
                notices(),
                !isMilestone() && !hasNews() && cause.warning() == null);
    }

    private boolean isMilestone() {
        return phase != view.phase() || step.decidesMoreThan(stored);
    }

    private boolean hasNews() {
        return wanted.succeeded() != stored.succeeded()
                || wanted.failed() != stored.failed()
                || step.liftsMarksOf(stored);
    }

    private boolean entering() {
        return !phase.wire().equals(view.state().phase());
    }

    private List<Notice> notices() {
        var notices = new ArrayList<>(step.notices());
        if (view.state().phase() == null) {
            IdleSettings.JOB
                    .warning(Json.MAPPER.valueToTree(view.job()))
                    .ifPresent(words -> notices.add(Notice.warning("NotActedOn", words)));
        }
        if (entering() && phase != JobPhase.PENDING) {
            notices.add(new Notice(phase == JobPhase.FAILED, phase.wire(), cause.message()));
        }
        if (phase != JobPhase.FAILED
                && cause.warning() != null
                && !cause.reason().equals(view.state().reason())) {
            notices.add(Notice.warning(cause.warning(), cause.message()));
        }
        return notices;
    }

    private JobStatus assemble(Census census) {
        var record = new LinkedHashMap<>(step.record());
        new Equipment(view).record(record, phase);
        record.compute(OUTCOME, (_, _) -> outcome());
        List<JobCondition> conditions = conditions(census);
        // A job that ended under another controller has counters but no record, and its pods may be gone.
        boolean keepResults = view.phase().isFinal() && census.finished() < stored.succeeded() + stored.failed();
        return new JobStatus(
                new JobState(
                        phase.wire(),
                        cause.reason(),
                        cause.message(),
                        entering() ? Wire.time(now) : view.state().lastTransitionTime(),
                        view.state().otherFields()),
                view.blueprint().minimum(),
                census.count(PodPhase.PENDING),
                census.count(PodPhase.RUNNING),
                keepResults ? stored.succeeded() : census.count(PodPhase.SUCCEEDED),
                keepResults ? stored.failed() : census.count(PodPhase.FAILED),
                census.terminating(),
                census.count(PodPhase.UNKNOWN),
                keepResults ? stored.taskStatusCount() : taskCounts(census),
                step.version(),
                step.retryCount(),
                entering() && phase.isFinal()
                        ? GoDurations.format(new RunClock(record).sinceFirstStart(now))
                        : stored.runningDuration(),
                record,
                conditions,
                stored.otherFields());
    }

    /** A job that is suspended by annotation is expected to go on. */
    private @Nullable String outcome() {
        return switch (phase) {
            case COMPLETED -> "Succeeded";
            case FAILED, TERMINATED -> "Failed";
            case ABORTED -> step.record().containsKey(Orders.SUSPEND) ? null : "Failed";
            default -> null;
        };
    }

    /** One entry for each phase, newest last, with those that passed too quickly to be written. */
    private List<JobCondition> conditions(Census census) {
        if (!entering()) {
            return stored.conditions();
        }
        var conditions = new ArrayList<>(stored.conditions());
        if (view.state().phase() == null) {
            enter(
                    conditions,
                    JobPhase.PENDING,
                    Wire.instant(view.job().getMetadata().getCreationTimestamp()));
        }
        if (view.phase() == JobPhase.PENDING
                && phase != JobPhase.PENDING
                && census.started() >= view.blueprint().quorum()) {
            enter(conditions, JobPhase.RUNNING, now);
        }
        enter(conditions, phase, now);
        return conditions;
    }

    private static void enter(List<JobCondition> conditions, JobPhase phase, Instant at) {
        conditions.removeIf(condition -> phase.wire().equals(condition.status()));
        conditions.add(new JobCondition(phase.wire(), Wire.time(at), Map.of()));
    }

    private static Map<String, TaskCounts> taskCounts(Census census) {
        var tasks = new LinkedHashMap<String, TaskCounts>();
        for (TaskCensus task : census.tasks()) {
            var counts = new LinkedHashMap<String, Integer>();
            for (PodPhase podPhase : PodPhase.values()) {
                if (task.count(podPhase) > 0) {
                    counts.put(podPhase.wire(), task.count(podPhase));
                }
            }
            if (!counts.isEmpty()) {
                tasks.put(task.task().name(), new TaskCounts(counts, Map.of()));
            }
        }
        return tasks;
    }
}
