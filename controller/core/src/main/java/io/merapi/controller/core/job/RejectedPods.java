package io.merapi.controller.core.job;

import io.merapi.api.Backoff;
import io.merapi.api.Wire;
import io.merapi.controller.core.PodPhase;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A job's pods that kubelets have rejected, by name, until a pod of that name runs. Our scheduler avoids a node that rejects pods. Another
 * may choose the same node again at once, so the replacements of its pods are created with a back-off. Losing this state only shortens
 * that back-off.
 */
public final class RejectedPods {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));

    private record Streak(String podUid, Rejection last, int count, Instant retryAt) {}

    private final Map<String, Streak> streaks = new HashMap<>();

    void note(PodFact pod) {
        Rejection rejection = pod.rejection();
        Streak before = streaks.get(pod.name());
        if (rejection != null && (before == null || !before.podUid().equals(pod.uid()))) {
            int count = before == null ? 1 : before.count() + 1;
            Instant retryAt = count == 1 ? Instant.EPOCH : pod.created().plus(BACKOFF.after(count));
            streaks.put(pod.name(), new Streak(pod.uid(), rejection, count, retryAt));
        } else if (before != null && (pod.phase() == PodPhase.RUNNING || pod.phase() == PodPhase.SUCCEEDED)) {
            streaks.remove(pod.name());
        }
    }

    /** The counts that replacements carry on, by the pod's name. */
    Map<String, Integer> numaRejections() {
        var counts = new HashMap<String, Integer>();
        streaks.forEach((name, streak) -> {
            if (streak.last().numaRejections() > 0) {
                counts.put(name, streak.last().numaRejections());
            }
        });
        return Map.copyOf(counts);
    }

    /** Why the pod of this name may not be created yet, if so. */
    Optional<Cause> backoff(String pod, Set<String> ourSchedulers, Instant now) {
        return Optional.ofNullable(streaks.get(pod))
                .filter(streak -> isBackingOff(streak, ourSchedulers, now))
                .map(streak -> Cause.trouble(
                        "RejectedByNode",
                        "pod %s has been rejected %d times, last by node %s (%s), and is created again at %s"
                                .formatted(
                                        pod,
                                        streak.count(),
                                        Wire.quote(streak.last().node()),
                                        streak.last().reason(),
                                        Wire.time(streak.retryAt()))));
    }

    Optional<Instant> nextRetry(Set<String> ourSchedulers, Instant now) {
        return streaks.values().stream()
                .filter(streak -> isBackingOff(streak, ourSchedulers, now))
                .map(Streak::retryAt)
                .min(Comparator.naturalOrder());
    }

    private static boolean isBackingOff(Streak streak, Set<String> ourSchedulers, Instant now) {
        return now.isBefore(streak.retryAt())
                && !ourSchedulers.contains(streak.last().scheduler());
    }
}
