package io.merapi.controller.core.jobflow;

import static java.util.Objects.requireNonNull;

import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.flow.FlowPhase;
import io.merapi.api.flow.FlowState;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobFlowStatus;
import io.merapi.api.flow.PhaseSpan;
import io.merapi.api.flow.StepCondition;
import io.merapi.api.flow.StepHistory;
import io.merapi.controller.core.jobowner.OwnedJob;
import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The status that a JobFlow should have. It merges the existing jobs with what the stored status records of deleted
 * ones.
 */
final class DesiredJobFlowStatus {
    /** Limits each step's phase history, so that a job that keeps restarting cannot make the status too large. */
    private static final int MAX_SPANS_PER_JOB = 20;

    private static final int MAX_SPANS_PER_FLOW = 4_000;

    private final JobFlow flow;
    private final Map<String, FlowStep> steps;
    private final Map<String, StepCondition> conditions = new LinkedHashMap<>();
    private final List<StepHistory> histories = new ArrayList<>();
    private final Set<String> deletedEarly = new HashSet<>();

    DesiredJobFlowStatus(JobFlow flow, List<OwnedJob> ownedJobs, Instant now) {
        this.flow = flow;
        this.steps = steps(flow);
        var byName = new HashMap<String, OwnedJob>();
        ownedJobs.forEach(ownedJob -> byName.put(ownedJob.name(), ownedJob));
        var stored = new HashMap<@Nullable String, StepHistory>();
        if (flow.getStatus() != null) {
            flow.getStatus().jobStatusList().forEach(history -> stored.put(history.name(), history));
        }
        for (String job : steps.keySet()) {
            StepHistory history =
                    stored.getOrDefault(job, new StepHistory(job, null, null, null, 0, List.of(), Map.of()));
            OwnedJob ownedJob = byName.get(job);
            if (ownedJob != null) {
                addExisting(ownedJob, history);
            } else {
                storedCondition(flow, job)
                        .ifPresent(condition -> addDeleted(job, condition, history, WireValues.formatTime(now)));
            }
        }
    }

    /** By the names of their jobs. */
    static Map<String, FlowStep> steps(JobFlow flow) {
        var steps = new LinkedHashMap<String, FlowStep>();
        if (flow.getSpec() != null) {
            flow.getSpec()
                    .flows()
                    .forEach(step ->
                            steps.putIfAbsent(step.jobName(flow.getMetadata().getName()), step));
        }
        return steps;
    }

    static @Nullable FlowPhase storedPhase(JobFlow flow) {
        return Optional.ofNullable(flow.getStatus())
                .map(JobFlowStatus::state)
                .flatMap(state -> WireEnum.find(FlowPhase.values(), state.phase()))
                .orElse(null);
    }

    static Optional<StepCondition> storedCondition(JobFlow flow, String job) {
        return Optional.ofNullable(flow.getStatus())
                .map(status -> status.conditions().get(job));
    }

    private void addExisting(OwnedJob ownedJob, StepHistory before) {
        String phase = ownedJob.phase().map(JobPhase::wire).orElse(null);
        conditions.put(
                ownedJob.name(),
                new StepCondition(
                        phase,
                        ownedJob.created(),
                        ownedJob.status().map(JobStatus::runningDuration).orElse(null),
                        ownedJob.status().map(JobStatus::taskStatusCount).orElse(Map.of()),
                        Map.of()));
        histories.add(new StepHistory(
                ownedJob.name(),
                phase,
                ownedJob.created(),
                ownedJob.hasEnded() ? ownedJob.phaseSince() : null,
                ownedJob.status().map(JobStatus::retryCount).orElse(0),
                spans(before, phase, ownedJob.phaseSince()),
                Map.of()));
    }

    private void addDeleted(String job, StepCondition condition, StepHistory before, String now) {
        // Without a condition, the step is ready again.
        if (StepRequests.retryOf(flow).isPresent() && !JobPhase.COMPLETED.wire().equals(condition.phase())) {
            return;
        }
        if (JobPhase.of(condition.phase()).filter(JobPhase::isFinal).isPresent()) {
            conditions.put(job, condition);
            histories.add(before);
            return;
        }
        String phase = JobPhase.TERMINATED.wire();
        deletedEarly.add(job);
        conditions.put(job, new StepCondition(phase, condition.createTime(), null, Map.of(), Map.of()));
        histories.add(new StepHistory(
                job, phase, before.startTimestamp(), now, before.restartCount(), spans(before, phase, now), Map.of()));
    }

    private List<PhaseSpan> spans(StepHistory before, @Nullable String phase, String since) {
        var spans = new ArrayList<>(before.runningHistories());
        if (phase != null && (spans.isEmpty() || !phase.equals(spans.getLast().state()))) {
            if (!spans.isEmpty()) {
                PhaseSpan ended = spans.removeLast();
                spans.add(new PhaseSpan(ended.startTimestamp(), since, ended.state(), Map.of()));
            }
            spans.add(new PhaseSpan(since, null, phase, Map.of()));
        }
        int kept = Math.clamp(MAX_SPANS_PER_FLOW / steps.size(), 1, MAX_SPANS_PER_JOB);
        return spans.subList(Math.max(0, spans.size() - kept), spans.size());
    }

    private List<String> jobsIn(JobPhase... phases) {
        List<String> wanted = Arrays.stream(phases).map(JobPhase::wire).toList();
        return conditions.entrySet().stream()
                .filter(entry ->
                        wanted.contains(WireValues.textOr(entry.getValue().phase(), "")))
                .map(Map.Entry::getKey)
                .toList();
    }

    private FlowPhase phase() {
        FlowPhase stored = storedPhase(flow);
        if ((stored == FlowPhase.FAILED && !isRetried()) || stored == FlowPhase.TERMINATING) {
            return stored;
        }
        if (!jobsIn(JobPhase.FAILED, JobPhase.TERMINATED).isEmpty()) {
            return FlowPhase.FAILED;
        }
        if (jobsIn(JobPhase.COMPLETED).size() == steps.size()) {
            return FlowPhase.SUCCEED;
        }
        if (CancelAndRetry.isCancelled(flow.getMetadata())) {
            return FlowPhase.FAILED;
        }
        return stored == FlowPhase.RUNNING
                        || !jobsIn(JobPhase.RUNNING, JobPhase.COMPLETED).isEmpty()
                ? FlowPhase.RUNNING
                : FlowPhase.PENDING;
    }

    /** Whether the flow is being retried, or a job that it had recorded as unsuccessful has been. */
    private boolean isRetried() {
        return StepRequests.retryOf(flow).isPresent()
                || conditions.entrySet().stream()
                        .anyMatch(step -> !isUnsuccessful(step.getValue())
                                && storedCondition(flow, step.getKey())
                                        .filter(DesiredJobFlowStatus::isUnsuccessful)
                                        .isPresent());
    }

    private static boolean isUnsuccessful(StepCondition condition) {
        return JobPhase.of(condition.phase())
                .filter(phase -> phase == JobPhase.FAILED || phase == JobPhase.TERMINATED)
                .isPresent();
    }

    /** The steps whose jobs are to be created now. */
    List<FlowStep> readySteps() {
        FlowPhase phase = phase();
        Set<String> completed = jobsIn(JobPhase.COMPLETED).stream()
                .map(job -> requireNonNull(steps.get(job)).nameOrEmpty())
                .collect(Collectors.toSet());
        return steps.entrySet().stream()
                .filter(step -> (phase == FlowPhase.PENDING || phase == FlowPhase.RUNNING)
                        && !conditions.containsKey(step.getKey()))
                .map(Map.Entry::getValue)
                .filter(step -> completed.containsAll(step.targets()))
                .toList();
    }

    JobFlowStatus status() {
        var others = new ArrayList<>(conditions.keySet());
        others.removeAll(Set.copyOf(jobsIn(
                JobPhase.PENDING,
                JobPhase.RUNNING,
                JobPhase.FAILED,
                JobPhase.COMPLETED,
                JobPhase.TERMINATED,
                JobPhase.COMPLETING,
                JobPhase.TERMINATING)));
        return new JobFlowStatus(
                new FlowState(phase().wire(), Map.of()),
                jobsIn(JobPhase.PENDING),
                jobsIn(JobPhase.RUNNING),
                jobsIn(JobPhase.FAILED),
                jobsIn(JobPhase.COMPLETED),
                jobsIn(JobPhase.TERMINATED),
                others,
                histories,
                conditions,
                flow.getStatus() == null ? Map.of() : flow.getStatus().otherFields());
    }

    /** A JobFlow's status has no field for a reason, so an event gives it. */
    List<EventContent> events() {
        FlowPhase phase = phase();
        if (phase == storedPhase(flow)) {
            return List.of();
        }
        return switch (phase) {
            case SUCCEED -> List.of(EventContent.normal(phase.wire(), "every step has completed"));
            case FAILED -> {
                if (CancelAndRetry.isCancelled(flow.getMetadata())) {
                    yield List.of(EventContent.normal(
                            CancelAndRetry.CANCELLED, "the flow was cancelled, so no further step starts"));
                }
                String job = jobsIn(JobPhase.FAILED, JobPhase.TERMINATED).getFirst();
                String ending = deletedEarly.contains(job)
                        ? "was deleted before its end"
                        : "is " + requireNonNull(conditions.get(job)).phase();
                yield List.of(EventContent.warning(
                        phase.wire(), "job " + job + " " + ending + ", so no further step starts"));
            }
            case PENDING, RUNNING, TERMINATING -> List.of();
        };
    }
}
