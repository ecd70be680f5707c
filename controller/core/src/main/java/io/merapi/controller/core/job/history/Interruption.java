package io.merapi.controller.core.job.history;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.Run;
import io.merapi.api.history.StoppedPod;
import io.merapi.controller.core.job.pod.JobPodFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pod without a result that something other than the controller stops, such as a preemption or a user's deletion.
 *
 * <p>Such a pod is seen in every plan until it is gone, and the history has no room to list 10,000 of them. So whether
 * it is recorded already is decided by its cause and its time.
 *
 * @param stated the cause that the pod itself gives
 * @param at when it began; null if the pod does not say
 * @param begun false while the pod is only marked for an eviction, which may yet be called off
 */
record Interruption(
        JobPodFacts pod,
        Cause stated,
        boolean nodeUnreachable,
        @Nullable Instant at,
        boolean begun) {
    /** An interruption with no time is taken to be the same as one of its cause that was recorded this recently. */
    private static final Duration RECENT = Duration.ofMinutes(1);

    private static final Cause UNREACHABLE = Cause.unreachableNode(null);

    /** What the pods that are stopped together have in common. */
    record Key(CauseKind kind, String message) {}

    Cause cause() {
        return nodeUnreachable ? stated.onUnreachableNode() : stated;
    }

    Key key() {
        Cause cause = cause();
        return new Key(cause.kind(), cause.message());
    }

    Instant atOr(Instant now) {
        return at == null ? now : at;
    }

    boolean isRecordedIn(JobHistory history, Instant now) {
        Instant time = atOr(now.minus(RECENT));
        List<PodEvent> events = history.podEvents();
        boolean tooOldToKeep = events.size() == JobHistory.MAX_POD_EVENTS
                && events.stream().noneMatch(event -> time.isAfter(event.at()));
        return tooOldToKeep
                || events.stream()
                        .anyMatch(event -> isNamedBy(event.cause(), event.at())
                                || (mayHaveHad(event.cause()) && !time.isAfter(event.at())))
                || endedARunOf(history, time);
    }

    /** The pods that stop for the cause that ended a run belong to that end, until the next run starts. */
    private boolean endedARunOf(JobHistory history, Instant time) {
        Instant nextStart = Instant.MAX;
        for (Run run : history.runs().reversed()) {
            Instant end = run.end();
            Cause ended = run.cause();
            if (end != null
                    && ended != null
                    && (isNamedBy(ended, end)
                            || (mayHaveHad(ended) && !pod.created().isAfter(end) && time.isBefore(nextStart)))) {
                return true;
            }
            nextStart = run.start();
        }
        return false;
    }

    boolean hasCause(Cause recorded) {
        return matches(recorded, cause());
    }

    /** Its node may have been reachable then and not now, or the other way round. */
    private boolean mayHaveHad(Cause recorded) {
        return matches(recorded, stated)
                || (matches(recorded, UNREACHABLE) && stated.preemptor().isEmpty());
    }

    /** A recorded message may have a policy's action at its end. */
    private static boolean matches(Cause recorded, Cause cause) {
        return recorded.kind() == cause.kind() && recorded.message().startsWith(cause.message());
    }

    /**
     * A pod's cause and time can change while it terminates: the garbage collector sets a condition of its own, and the API
     * server moves the time of a deletion when the grace period is cut short.
     */
    private boolean isNamedBy(Cause recorded, Instant recordedAt) {
        StoppedPod stopped = recorded.pod();
        return stopped != null
                && !stopped.failed()
                && stopped.name().equals(pod.name())
                && pod.created().isBefore(recordedAt);
    }
}
