package io.merapi.controller.core.job.status;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.UnimplementedFields;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobCondition;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.batch.TaskCounts;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.desired.DependentResources;
import io.merapi.controller.core.job.history.RecordedHistory;
import io.merapi.controller.core.job.lifecycle.PhaseTransition;
import io.merapi.controller.core.job.lifecycle.RunningTime;
import io.merapi.controller.core.job.lifecycle.UserCommands;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskPods;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The status that a job should have, and when to write it. */
public final class DesiredJobStatus {
    /** For a job of up to this many pods, status writes are a noticeable share of all its requests. */
    private static final int SMALL_JOB = 100;

    private static final Duration URGENT_WRITE_INTERVAL = Duration.ofMillis(200);
    private static final Duration ROUTINE_WRITE_INTERVAL = Duration.ofSeconds(1);
    private static final Duration DELAY = Duration.ofMillis(250);
    private static final Duration DELAY_FOR_FIRST_STATUS = Duration.ofMillis(500);
    private static final Duration DELAY_WHILE_CREATING = Duration.ofSeconds(10);

    /**
     * The key in status.controlledResources for how the job ended. It has no dot or slash, so that a workflow engine's
     * success condition can refer to it.
     */
    private static final String OUTCOME = "merapi-outcome";

    private final JobSnapshot snapshot;
    private final JobStatus stored;
    private final PhaseTransition transition;
    private final RecordedHistory recorded;
    private final JobPhase phase;
    private final StatusReason statusReason;
    private final Instant now;
    private final JobStatus desired;

    public DesiredJobStatus(
            JobSnapshot snapshot,
            JobPods jobPods,
            PhaseTransition transition,
            RecordedHistory recorded,
            StatusReason statusReason,
            Instant now) {
        this.snapshot = snapshot;
        this.stored = snapshot.status();
        this.transition = transition;
        this.recorded = recorded;
        this.phase = transition.phase();
        this.statusReason = statusReason;
        this.now = now;
        this.desired = assemble(jobPods);
    }

    public boolean differsFromStored() {
        return !desired.equals(stored);
    }

    /**
     * A new phase or decision is written at once, but at least 200 ms after the previous write. Anything else is
     * delayed, since it is usually about to change again. A gang that starts without waiting then needs only one write.
     */
    public Instant writeDueAt(boolean creating) {
        boolean small = snapshot.resolved().replicas() <= SMALL_JOB;

        if (hasNewPhaseOrDecision() || (small && hasNewResults())) {
            return snapshot.statusSentAt().plus(URGENT_WRITE_INTERVAL);
        }
        Duration delay = DELAY;
        if (statusReason.warningReason() == null && snapshot.state().phase() == null) {
            delay = DELAY_FOR_FIRST_STATUS;
        } else if (statusReason.warningReason() == null && small && creating) {
            delay = DELAY_WHILE_CREATING;
        }
        Instant delayed = requireNonNullElse(snapshot.statusStaleSince(), now).plus(delay);
        Instant spaced = snapshot.statusSentAt().plus(ROUTINE_WRITE_INTERVAL);
        return delayed.isAfter(spaced) ? delayed : spaced;
    }

    public JobAction.WriteStatus write() {
        return new JobAction.WriteStatus(
                snapshot.job().getMetadata().getResourceVersion(),
                MergePatch.between(stored, desired),
                entersNewPhase() ? phase : null,
                events(),
                !hasNewPhaseOrDecision() && !hasNewResults() && statusReason.warningReason() == null);
    }

    private boolean hasNewPhaseOrDecision() {
        return phase != snapshot.phase() || transition.hasDecisionNotIn(stored) || recorded.hasNewInterruption();
    }

    private boolean hasNewResults() {
        return desired.succeeded() != stored.succeeded()
                || desired.failed() != stored.failed()
                || transition.changesRemovalMarksOf(stored);
    }

    private boolean entersNewPhase() {
        return !phase.wire().equals(snapshot.state().phase());
    }

    private List<EventContent> events() {
        var events = new ArrayList<>(transition.events());
        if (snapshot.state().phase() == null) {
            UnimplementedFields.JOB
                    .warning(Json.MAPPER.valueToTree(snapshot.job()))
                    .ifPresent(message -> events.add(EventContent.warning("NotActedOn", message)));
        }
        if (entersNewPhase() && phase != JobPhase.PENDING) {
            events.add(new EventContent(phase == JobPhase.FAILED, phase.wire(), statusReason.message()));
        }
        if (phase != JobPhase.FAILED
                && statusReason.warningReason() != null
                && !statusReason.reason().equals(snapshot.state().reason())) {
            events.add(EventContent.warning(statusReason.warningReason(), statusReason.message()));
        }
        return events;
    }

    private JobStatus assemble(JobPods jobPods) {
        var controlledResources = new LinkedHashMap<>(transition.controlledResources());
        new DependentResources(snapshot).writeTo(controlledResources, phase);
        controlledResources.compute(OUTCOME, (_, _) -> outcome());
        HistoryFormat.writeTo(controlledResources, recorded.history());
        List<JobCondition> conditions = conditions(jobPods);
        // A job that finished under Volcano's controller has counters but no recorded results, and its pods may have
        // been deleted.
        boolean keepResults = snapshot.phase().isFinal()
                && phase.isFinal()
                && jobPods.finished() < stored.succeeded() + stored.failed();
        return new JobStatus(
                new JobState(
                        phase.wire(),
                        statusReason.reason(),
                        statusReason.message(),
                        entersNewPhase()
                                ? WireValues.formatTime(now)
                                : snapshot.state().lastTransitionTime(),
                        snapshot.state().otherFields()),
                snapshot.resolved().minAvailable(),
                jobPods.count(PodPhase.PENDING),
                jobPods.count(PodPhase.RUNNING),
                keepResults ? stored.succeeded() : jobPods.count(PodPhase.SUCCEEDED),
                keepResults ? stored.failed() : jobPods.count(PodPhase.FAILED),
                jobPods.terminating(),
                jobPods.count(PodPhase.UNKNOWN),
                keepResults ? stored.taskStatusCount() : taskCounts(jobPods),
                transition.version(),
                transition.retryCount(),
                runningDuration(),
                controlledResources,
                conditions,
                stored.otherFields());
    }

    /** Null until the job ends. A job that ran only under a controller that kept no history has no runs to add up. */
    private @Nullable String runningDuration() {
        if (!entersNewPhase()) {
            return stored.runningDuration();
        }
        JobHistory history = recorded.history();
        return !phase.isFinal()
                ? null
                : GoDurations.format(
                        history.runs().isEmpty()
                                ? new RunningTime(transition.controlledResources()).ranBy(now)
                                : history.runningTime(now));
    }

    /** Null while the job may go on, which includes one that is suspended by annotation. */
    private @Nullable String outcome() {
        return switch (phase) {
            case COMPLETED -> "Succeeded";
            case FAILED, TERMINATED -> "Failed";
            case ABORTED -> transition.controlledResources().containsKey(UserCommands.SUSPEND) ? null : "Failed";
            default -> null;
        };
    }

    /** One entry for each phase, newest last, with those that passed too quickly to be written. */
    private List<JobCondition> conditions(JobPods jobPods) {
        if (!entersNewPhase()) {
            return stored.conditions();
        }
        var conditions = new ArrayList<>(stored.conditions());
        if (snapshot.state().phase() == null) {
            enter(
                    conditions,
                    JobPhase.PENDING,
                    WireValues.timeOrEpoch(snapshot.job().getMetadata().getCreationTimestamp()));
        }
        if (snapshot.phase() == JobPhase.PENDING
                && phase != JobPhase.PENDING
                && jobPods.started() >= snapshot.resolved().requiredPods()) {
            enter(conditions, JobPhase.RUNNING, now);
        }
        enter(conditions, phase, now);
        return conditions;
    }

    private static void enter(List<JobCondition> conditions, JobPhase phase, Instant at) {
        conditions.removeIf(condition -> phase.wire().equals(condition.status()));
        conditions.add(new JobCondition(phase.wire(), WireValues.formatTime(at), Map.of()));
    }

    private static Map<String, TaskCounts> taskCounts(JobPods jobPods) {
        var tasks = new LinkedHashMap<String, TaskCounts>();
        for (TaskPods task : jobPods.tasks()) {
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
