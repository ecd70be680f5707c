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
 * A job's pods that kubelets have rejected, by name, until a pod of that name runs. Our scheduler avoids a node that rejects pods. Another
 * may choose the same node again at once, so the replacements of its pods are created with a back-off. Losing this state only shortens
 * that back-off.
 */
public final class RejectedPodBackoff {
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));

    private record RejectionStreak(String podUid, KubeletRejection last, int count, Instant retryAt) {}

    private final Map<String, RejectionStreak> streaks = new HashMap<>();

    public void observe(JobPodFacts pod) {
        KubeletRejection kubeletRejection = pod.rejection();
        RejectionStreak before = streaks.get(pod.name());
        if (kubeletRejection != null && (before == null || !before.podUid().equals(pod.uid()))) {
            int count = before == null ? 1 : before.count() + 1;
            Instant retryAt = count == 1 ? Instant.EPOCH : pod.created().plus(BACKOFF.after(count));
            streaks.put(pod.name(), new RejectionStreak(pod.uid(), kubeletRejection, count, retryAt));
        } else if (before != null && (pod.phase() == PodPhase.RUNNING || pod.phase() == PodPhase.SUCCEEDED)) {
            streaks.remove(pod.name());
        }
    }

    /** The counts that replacements carry on, by the pod's name. */
    public Map<String, Integer> numaRejections() {
        var counts = new HashMap<String, Integer>();
        streaks.forEach((name, rejectionStreak) -> {
            if (rejectionStreak.last().numaRejections() > 0) {
                counts.put(name, rejectionStreak.last().numaRejections());
            }
        });
        return Map.copyOf(counts);
    }

    /** Why the pod of this name may not be created yet, if so. */
    Optional<StatusReason> backoff(String pod, Set<String> ourSchedulers, Instant now) {
        return Optional.ofNullable(streaks.get(pod))
                .filter(rejectionStreak -> isBackingOff(rejectionStreak, ourSchedulers, now))
                .map(rejectionStreak -> StatusReason.withWarning(
                        "RejectedByNode",
                        "pod %s has been rejected %d times, last by node %s (%s), and is created again at %s"
                                .formatted(
                                        pod,
                                        rejectionStreak.count(),
                                        WireValues.quote(rejectionStreak.last().node()),
                                        rejectionStreak.last().reason(),
                                        WireValues.formatTime(rejectionStreak.retryAt()))));
    }

    public Optional<Instant> nextRetry(Set<String> ourSchedulers, Instant now) {
        return streaks.values().stream()
                .filter(rejectionStreak -> isBackingOff(rejectionStreak, ourSchedulers, now))
                .map(RejectionStreak::retryAt)
                .min(Comparator.naturalOrder());
    }

    private static boolean isBackingOff(RejectionStreak rejectionStreak, Set<String> ourSchedulers, Instant now) {
        return now.isBefore(rejectionStreak.retryAt())
                && !ourSchedulers.contains(rejectionStreak.last().scheduler());
    }
}
