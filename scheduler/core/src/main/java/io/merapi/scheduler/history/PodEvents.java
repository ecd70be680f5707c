package io.merapi.scheduler.history;

import io.merapi.api.history.Cause;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.StoppedPod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Edits the pod events of a history, so that many pods which stop together do not push out all earlier events. */
final class PodEvents {
    /** Pods that stop for the same cause at most this far apart share one event. */
    private static final Duration TOGETHER = Duration.ofSeconds(5);

    private PodEvents() {}

    static JobHistory with(JobHistory history, Instant at, Cause cause) {
        PodEvent last = last(history);
        if (last == null
                || !areAlike(last.cause(), cause)
                || at.isAfter(last.at().plus(TOGETHER))) {
            return history.with(new PodEvent(at, cause, 0));
        }
        var events = new ArrayList<>(history.podEvents());
        events.set(
                events.size() - 1,
                new PodEvent(at.isAfter(last.at()) ? at : last.at(), last.cause(), last.otherPods() + 1));
        return replace(history, events);
    }

    /** Removes the event that has turned out to be the end of the open run, so that it is not told twice. */
    static JobHistory without(JobHistory history, Cause cause) {
        Instant start = history.runs().getLast().start();
        return replace(
                history,
                history.podEvents().stream()
                        .filter(event -> event.at().isBefore(start)
                                || event.otherPods() > 0
                                || !event.cause().equals(cause))
                        .toList());
    }

    /** Whether the events go on until about that time, so that a pod which stopped then is among them. */
    static boolean reach(JobHistory history, Instant time) {
        return history.podEvents().stream()
                .anyMatch(event -> !event.at().plus(TOGETHER).isBefore(time));
    }

    /** Whether they differ only in the pod and its node. */
    static boolean areAlike(Cause one, Cause other) {
        return one.kind() == other.kind()
                && one.message().equals(other.message())
                && Objects.equals(exitCode(one), exitCode(other));
    }

    private static @Nullable Integer exitCode(Cause cause) {
        StoppedPod pod = cause.pod();
        return pod == null ? null : pod.exitCode();
    }

    private static @Nullable PodEvent last(JobHistory history) {
        return history.podEvents().isEmpty() ? null : history.podEvents().getLast();
    }

    private static JobHistory replace(JobHistory history, List<PodEvent> events) {
        return new JobHistory(
                history.runs(), history.droppedRuns(), history.droppedTime(), events, history.droppedPodEvents());
    }
}
