package io.merapi.controller.core.job.state;

import io.merapi.api.Backoff;
import io.merapi.api.WireValues;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.KubeletRejection;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Delays the replacement of pods that kubelets keep rejecting, from 1 s up to 5 minutes, until a pod of that name runs.
 * The delay applies only to pods of other schedulers, which may choose the same node again at once; ours avoids such a
 * node. Losing this state in a restart only shortens the delay.
 */
public final class RejectedPodBackoff {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));

    /** The consecutive rejections of pods with one name. */
    private record RejectionStreak(String podUid, KubeletRejection last, int count, Instant retryAt) {}

    private final Map<String, RejectionStreak> streaks = new HashMap<>();

    public void observe(JobPodFacts pod) {
        KubeletRejection rejection = pod.rejection();
        RejectionStreak before = streaks.get(pod.name());
        if (rejection != null && (before == null || !before.podUid().equals(pod.uid()))) {
            int count = before == null ? 1 : before.count() + 1;
            Instant retryAt = count == 1 ? Instant.EPOCH : pod.created().plus(BACKOFF.after(count));
            streaks.put(pod.name(), new RejectionStreak(pod.uid(), rejection, count, retryAt));
        } else if (before != null && (pod.phase() == PodPhase.RUNNING || pod.phase() == PodPhase.SUCCEEDED)) {
            streaks.remove(pod.name());
        }
    }

    /** By pod name, the number of NUMA rejections so far, which the replacement pod gets as an annotation. */
    public Map<String, Integer> numaRejections() {
        var counts = new HashMap<String, Integer>();
        streaks.forEach((name, streak) -> {
            if (streak.last().numaRejections() > 0) {
                counts.put(name, streak.last().numaRejections());
            }
        });
        return Map.copyOf(counts);
    }

    /** Why the pod of this name may not be created yet, if so. */
    Optional<StatusReason> backoff(String pod, Set<String> ourSchedulers, Instant now) {
        return Optional.ofNullable(streaks.get(pod))
                .filter(streak -> isBackingOff(streak, ourSchedulers, now))
                .map(streak -> StatusReason.withWarning(
                        "RejectedByNode",
                        "pod %s has been rejected %d times, last by node %s (%s), and is created again at %s"
                                .formatted(
                                        pod,
                                        streak.count(),
                                        WireValues.quote(streak.last().node()),
                                        streak.last().reason(),
                                        WireValues.formatTime(streak.retryAt()))));
    }

    public Optional<Instant> nextRetry(Set<String> ourSchedulers, Instant now) {
        return streaks.values().stream()
                .filter(streak -> isBackingOff(streak, ourSchedulers, now))
                .map(RejectionStreak::retryAt)
                .min(Comparator.naturalOrder());
    }

    private static boolean isBackingOff(RejectionStreak streak, Set<String> ourSchedulers, Instant now) {
        return now.isBefore(streak.retryAt())
                && !ourSchedulers.contains(streak.last().scheduler());
    }
}
