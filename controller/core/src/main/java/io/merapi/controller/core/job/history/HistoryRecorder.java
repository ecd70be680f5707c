package io.merapi.controller.core.job.history;

import io.merapi.api.Times;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.Run;
import io.merapi.api.history.VictimStatus;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.lifecycle.PhaseTransition;
import io.merapi.controller.core.job.lifecycle.RunningTime;
import io.merapi.controller.core.job.lifecycle.SpecEdit;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.policy.PolicyEvent;
import io.merapi.controller.core.job.state.JobPhases;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Extends a job's stored history by what one plan sees. It keeps nothing between plans, so a status write that fails or
 * is lost in a crash records nothing twice.
 *
 * <p>A run lasts while the gang's minimum has started and a pod is running. A job with dependsOn runs while any pod does.
 */
public final class HistoryRecorder {
    /** A run goes on through a pause this short between one pod's end and the next one's start. */
    private static final Duration SHORT_PAUSE = Duration.ofSeconds(10);

    /** If more pods than this fail at once, they share one pod event, so that they do not push out all others. */
    private static final int MAX_SEPARATE_FAILURES = 4;

    private final JobSnapshot snapshot;
    private final JobPods jobPods;
    private final Instant now;
    private final ObservedPods pods;
    private final int minimum;
    private final List<Interruption> unrecorded;
    private JobHistory history;

    /** To be called before the state machine runs, since a restart discards the pods' results. */
    public HistoryRecorder(JobSnapshot snapshot, JobPods jobPods, Instant now) {
        this.snapshot = snapshot;
        this.jobPods = jobPods;
        this.now = now;
        this.pods = new ObservedPods(snapshot, jobPods, now);
        this.minimum =
                snapshot.resolved().hasDependencies() ? 1 : snapshot.resolved().requiredPods();
        JobHistory stored =
                HistoryFormat.fromControlledResources(snapshot.status().controlledResources());
        this.history = stored;
        this.unrecorded = pods.interruptions.stream()
                .filter(interruption -> !interruption.isRecordedIn(stored, now))
                .toList();
    }

    public RecordedHistory record(PhaseTransition transition) {
        if (!JobPhases.isActive(snapshot.phase())) {
            return new RecordedHistory(
                    endOutsideARun(transition)
                            .or(() -> retry(transition))
                            .map(history::with)
                            .orElse(history),
                    false,
                    null);
        }
        if (!history.isRunning()) {
            startOfRun().ifPresent(this::start);
        }
        Cause ending = history.isRunning() ? endRun(transition) : null;
        var events = new ArrayList<>(failures(transition, ending));
        events.addAll(interruptions());
        if (ending == null) {
            endOutsideARun(transition).ifPresent(events::add);
        }
        events.sort(Comparator.comparing(PodEvent::at));
        events.forEach(event -> history = history.with(event));
        return new RecordedHistory(history, unrecorded.stream().anyMatch(Interruption::begun), stoppingReason());
    }

    /** When the pod started that made up the minimum. Pods that have stopped since count, so that no run is missed. */
    private Optional<Instant> startOfRun() {
        int needed = Math.max(1, minimum - (pods.finished - pods.newResults.size()));
        if (pods.running.size() + pods.newResults.size() + unrecorded.size() < needed) {
            return Optional.empty();
        }
        Instant lastEnd = history.lastRun().map(Run::end).orElse(Instant.EPOCH);
        return Stream.of(
                        pods.running.stream(),
                        pods.newResults.stream(),
                        unrecorded.stream()
                                .map(Interruption::pod)
                                .filter(pod -> pod.containers().startedAt().isAfter(lastEnd)))
                .flatMap(each -> each)
                .distinct()
                .map(pods::startOf)
                .sorted()
                .skip(needed - 1L)
                .findFirst();
    }

    private void start(Instant at) {
        Run last = history.lastRun().orElse(null);
        if (last == null) {
            startFirst(at);
        } else if (last.cause() != null
                && last.cause().kind() == CauseKind.WAITING
                && last.end() != null
                && !at.isAfter(last.end().plus(SHORT_PAUSE))) {
            history = history.withLastRun(new Run(last.start(), null, null));
        } else {
            history = history.started(at);
        }
    }

    /** The job may have started under a controller that kept no history. */
    private void startFirst(Instant at) {
        Duration before = new RunningTime(snapshot.status().controlledResources()).ranBefore();
        Instant since = snapshot.phase() == JobPhase.RUNNING
                ? Times.parse(snapshot.state().lastTransitionTime())
                : null;
        history = new JobHistory(
                        List.of(), before.isPositive() ? 1 : 0, before, history.podEvents(), history.droppedPodEvents())
                .started(since != null && since.isBefore(at) ? since : at);
    }

    /** Ends the open run if it is over, and returns the cause. */
    private @Nullable Cause endRun(PhaseTransition transition) {
        var causes = new RunEndCauses(snapshot, pods, unrecorded, history, transition);
        int running = pods.runningIn(jobPods).size();
        boolean wholeJob = !JobPhases.isActive(transition.phase())
                || transition.version() != snapshot.status().version();
        Cause cause;
        if (SpecEdit.isUnderWay(transition)) {
            cause = Cause.of(CauseKind.RESTARTED, "its queue, resources or placement were edited as it started");
        } else if (!wholeJob && running > 0 && running + jobPods.finished() >= minimum) {
            cause = null;
        } else if (wholeJob || !transition.triggered().isEmpty()) {
            cause = causes.ofDecision();
        } else {
            // With no pod stopped, a job is below its minimum only because it was scaled up, and its pods run on.
            cause = causes.ofPods().orElseGet(() -> running > 0 ? null : withNoPodLeft(causes));
        }
        if (cause != null) {
            history = history.ended(endTime(cause), cause);
        }
        return cause;
    }

    private Cause withNoPodLeft(RunEndCauses causes) {
        if (jobPods.finished() < snapshot.resolved().replicas()) {
            return Cause.of(CauseKind.WAITING, "no pod was left running, and the others had yet to start");
        }
        // The job has no replicas, or its end waits for a policy's timeout.
        return snapshot.resolved().replicas() == 0
                ? Cause.of(CauseKind.SUSPENDED, "every task was scaled to 0 replicas")
                : causes.firstFailure().orElse(Cause.of(CauseKind.COMPLETED, "every pod succeeded"));
    }

    /** The pods' own times are used where they apply, since the controller may have been down or busy. */
    private Instant endTime(Cause cause) {
        Instant end = pods.interruptions.stream()
                .filter(interruption -> interruption.begun() && interruption.hasCause(cause))
                .map(interruption -> interruption.atOr(now))
                .reduce((_, later) -> later)
                .orElseGet(() -> pods.running.isEmpty() && !pods.newResults.isEmpty()
                        ? pods.endOf(pods.newResults.getLast())
                        : now);
        return end.isAfter(now) ? now : end;
    }

    /** A pod's result is new in exactly one status write, so each failure is recorded once. */
    private List<PodEvent> failures(PhaseTransition transition, @Nullable Cause ending) {
        String endingPod =
                ending == null || ending.pod() == null ? "" : ending.pod().name();
        var policyOfPod = new HashMap<String, String>();
        transition.triggered().forEach(triggered -> {
            PolicyEvent event = triggered.policyEvent();
            if (event.isOfOnePod()) {
                policyOfPod.put(
                        JobPodFacts.name(snapshot.ref().name(), event.task(), event.index()),
                        RunEndCauses.policyClause(triggered));
            }
        });
        var events = new ArrayList<PodEvent>();
        for (JobPodFacts pod : pods.newResults) {
            Cause cause = pod.phase() == PodPhase.FAILED ? ObservedPods.causeOf(pod) : null;
            if (cause != null && !pod.name().equals(endingPod)) {
                events.add(new PodEvent(pods.endOf(pod), cause.and(policyOfPod.getOrDefault(pod.name(), "")), 0));
            }
        }
        if (ending == null) {
            otherRestart(transition).ifPresent(events::add);
        }
        return events.size() <= MAX_SEPARATE_FAILURES
                ? events
                : List.of(new PodEvent(events.getFirst().at(), events.getFirst().cause(), events.size() - 1));
    }

    /** A policy's restart that ended no run, and that no failure or eviction in the history accounts for. */
    private Optional<PodEvent> otherRestart(PhaseTransition transition) {
        StatusReason reason = transition.reason();
        return reason != null
                        && transition.phase() == JobPhase.RESTARTING
                        && transition.triggered().stream()
                                .anyMatch(triggered -> !triggered.policyEvent().isPodStop())
                ? Optional.of(new PodEvent(now, Cause.of(CauseKind.RESTARTED, reason.message()), 0))
                : Optional.empty();
    }

    /** A job that fails or is terminated while it waits says why in its status, but a retry would overwrite that. */
    private Optional<PodEvent> endOutsideARun(PhaseTransition transition) {
        StatusReason reason = transition.reason();
        return reason != null && !isUnsuccessful(snapshot.phase()) && isUnsuccessful(transition.phase())
                ? Optional.of(new PodEvent(
                        now, Cause.of(RunEndCauses.kindOf(transition.phase(), reason.reason()), reason.message()), 0))
                : Optional.empty();
    }

    private Optional<PodEvent> retry(PhaseTransition transition) {
        StatusReason reason = transition.reason();
        return reason != null
                        && snapshot.phase().isFinal()
                        && !transition.phase().isFinal()
                ? Optional.of(new PodEvent(now, Cause.of(CauseKind.RETRIED, reason.message()), 0))
                : Optional.empty();
    }

    private static boolean isUnsuccessful(JobPhase phase) {
        return phase == JobPhase.FAILED || phase == JobPhase.TERMINATING || phase == JobPhase.TERMINATED;
    }

    /** One pod event for each cause. It has the latest pod's time, so that all of them count as recorded. */
    private List<PodEvent> interruptions() {
        return unrecorded.stream()
                .filter(interruption -> !interruption.isRecordedIn(history, now))
                .collect(Collectors.groupingBy(Interruption::key, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .flatMap(together -> together.reversed().stream()
                        .filter(Interruption::begun)
                        .limit(1)
                        .map(named -> new PodEvent(together.getLast().atOr(now), named.cause(), together.size() - 1)))
                .toList();
    }

    /** It names no pod, so that it stays the same while the pods go one by one. */
    private @Nullable StatusReason stoppingReason() {
        if (history.isRunning()) {
            return null;
        }
        return ObservedPods.foremost(pods.interruptions.stream().filter(interruption -> {
                    JobPodFacts present = snapshot.pods().get(interruption.pod().name());
                    return present != null
                            && present.uid().equals(interruption.pod().uid());
                }))
                .map(Interruption::cause)
                .map(HistoryRecorder::whileStopping)
                .orElse(null);
    }

    private static StatusReason whileStopping(Cause cause) {
        if (cause.kind() == CauseKind.DELETED) {
            return StatusReason.of("WaitingForOldPods", "a pod was deleted; waiting for it to stop");
        }
        VictimStatus victim = VictimStatus.of(cause);
        return StatusReason.of(victim.reason(), victim.message() + "; waiting for its pods to stop");
    }
}
