package io.merapi.controller.core.job.history;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.StoppedPod;
import io.merapi.controller.core.job.lifecycle.PhaseTransition;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.policy.PolicyEvent;
import io.merapi.controller.core.job.policy.TriggeredAction;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Finds the cause for the end of the open run.
 *
 * @param unrecorded the interruptions that the history does not have yet
 */
record RunEndCauses(
        JobSnapshot snapshot,
        ObservedPods pods,
        List<Interruption> unrecorded,
        JobHistory history,
        PhaseTransition transition) {
    /** Where a status message goes on to name a pod, which a cause describes in more detail. */
    private static final Pattern POD_CLAUSE = Pattern.compile("[:;] pod .*");

    /** For a job that the controller stops or restarts, wholly or in part. */
    Cause ofDecision() {
        StatusReason reason = requireNonNullElse(transition.reason(), StatusReason.of("", ""));
        CauseKind kind = kindOf(transition.phase(), reason.reason());
        if (transition.triggered().isEmpty()) {
            Optional<Cause> failure = kind == CauseKind.FAILED ? firstFailure() : Optional.empty();
            return failure.map(cause -> withKind(kind, cause).and(withoutPod(reason.message())))
                    .orElse(Cause.of(kind, reason.message()));
        }
        TriggeredAction first = transition.triggered().getFirst();
        return ofTrigger(first.policyEvent())
                .map(cause -> kind == CauseKind.RESTARTED ? cause : withKind(kind, cause))
                .map(cause -> cause.and(kind == CauseKind.FAILED ? withoutPod(reason.message()) : policyClause(first)))
                .orElse(Cause.of(kind, reason.message()));
    }

    /** For a job whose pods stop although the controller has decided nothing. */
    Optional<Cause> ofPods() {
        return ObservedPods.foremost(unrecorded.stream())
                .or(() -> ObservedPods.foremost(pods.interruptions.stream()))
                .map(interruption -> interruption.cause().ofWholeGang())
                .or(() -> pods.anyGone
                        ? Optional.of(
                                Cause.of(CauseKind.UNKNOWN, "a pod was gone by this time, and nothing recorded why"))
                        : Optional.empty());
    }

    /** The first pod to fail is usually the reason why the others did. */
    Optional<Cause> firstFailure() {
        return pods.failed()
                .map(ObservedPods::causeOf)
                .filter(Objects::nonNull)
                .findFirst()
                .or(() -> latestOfRun(cause -> cause.kind() == CauseKind.FAILED));
    }

    static String policyClause(TriggeredAction triggered) {
        return "the policy for that is " + triggered.action().wire();
    }

    static CauseKind kindOf(JobPhase phase, String reason) {
        return switch (phase) {
            case COMPLETING, COMPLETED -> CauseKind.COMPLETED;
            case ABORTING, ABORTED -> CauseKind.SUSPENDED;
            case TERMINATING, TERMINATED ->
                reason.equals(CauseKind.CANCELLED.wire()) ? CauseKind.CANCELLED : CauseKind.TERMINATED;
            case FAILED ->
                reason.equals(CauseKind.DEADLINE_EXCEEDED.wire()) ? CauseKind.DEADLINE_EXCEEDED : CauseKind.FAILED;
            case PENDING, RUNNING, RESTARTING -> CauseKind.RESTARTED;
        };
    }

    /** Empty unless a pod's failure or eviction triggered the policy. With a timeout, that pod may be long gone. */
    private Optional<Cause> ofTrigger(PolicyEvent event) {
        if (!event.isPodStop()) {
            return Optional.empty();
        }
        String name = JobPodFacts.name(snapshot.ref().name(), event.task(), event.index());
        Optional<Cause> own = pods.interruptions.stream()
                .filter(interruption -> interruption.pod().name().equals(name))
                .map(Interruption::cause)
                .findFirst()
                .or(() -> pods.failed()
                        .filter(pod -> pod.name().equals(name))
                        .findFirst()
                        .map(ObservedPods::causeOf))
                .or(() -> latestOfRun(
                        cause -> cause.pod() != null && cause.pod().name().equals(name)));
        if (event.type() == JobEvent.POD_EVICTED) {
            return own.or(() -> latestOfRun(cause -> cause.pod() != null && cause.kind() != CauseKind.FAILED))
                    .map(Cause::ofWholeGang)
                    .or(this::ofPods);
        }
        // A failure that uses no retry followed a disruption of the pod's peers, which is then the cause.
        boolean excused = transition.phase() == JobPhase.RESTARTING
                && transition.retryCount() == snapshot.status().retryCount();
        return (excused ? disruptionOfPeers() : Optional.<Cause>empty()).or(() -> own);
    }

    private Optional<Cause> disruptionOfPeers() {
        return ObservedPods.foremost(pods.interruptions.stream())
                .map(Interruption::cause)
                .filter(cause -> cause.kind().isDisruption())
                .or(() -> pods.running.stream()
                        .filter(pod -> pods.isUnreachable(pod.runningOnNode()))
                        .min(Comparator.comparing(JobPodFacts::name))
                        .map(pod -> Cause.unreachableNode(StoppedPod.of(pod.name(), pod.runningOnNode()))))
                .or(() -> latestOfRun(cause -> cause.kind().isDisruption()))
                .map(Cause::ofWholeGang);
    }

    /** From the pod events of the open run. */
    private Optional<Cause> latestOfRun(Predicate<Cause> wanted) {
        Instant start = history.runs().getLast().start();
        return history.podEvents().reversed().stream()
                .filter(event -> !event.at().isBefore(start))
                .map(PodEvent::cause)
                .filter(wanted)
                .findFirst();
    }

    private static Cause withKind(CauseKind kind, Cause cause) {
        return new Cause(kind, cause.pod(), cause.message());
    }

    private static String withoutPod(String message) {
        return POD_CLAUSE.matcher(message).replaceFirst("");
    }
}
