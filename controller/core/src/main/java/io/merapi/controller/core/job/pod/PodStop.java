package io.merapi.controller.core.job.pod;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.PodCauses;
import io.merapi.api.history.StoppedPod;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodStatus.PartialCondition;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod has failed, is being deleted from its node, or is marked for eviction.
 *
 * @param at when that began; null if the pod does not say
 */
public record PodStop(Cause cause, @Nullable Instant at) {
    /** Null for a pod that is none of these. {@code disrupted} and {@code rejected} are as in {@link JobPodFacts}. */
    static @Nullable PodStop of(PartialPod pod, boolean disrupted, boolean rejected, Instant endedAt) {
        Optional<Instant> ended = Optional.of(endedAt).filter(Instant.EPOCH::isBefore);
        if (disrupted && pod.isBound()) {
            return new PodStop(
                    PodCauses.disruption(pod).orElseGet(() -> byKubelet(pod, rejected)),
                    PodCauses.disruptionTarget(pod)
                            .map(PartialCondition::lastTransitionTime)
                            .or(() -> ended)
                            .orElseGet(() -> deletionStart(pod)));
        }
        if (pod.isMarkedForDeletion()) {
            return pod.isBound()
                    ? new PodStop(
                            PodCauses.deletion(pod.metadata().name(), pod.spec().nodeName()), deletionStart(pod))
                    : null;
        }
        return pod.status().phase().equals("Failed") ? new PodStop(PodCauses.failure(pod), ended.orElse(null)) : null;
    }

    /** The disruptions that set no DisruptionTarget condition. */
    private static Cause byKubelet(PartialPod pod, boolean rejected) {
        var stopped = StoppedPod.of(pod.metadata().name(), pod.spec().nodeName());
        if (PodDisruptions.isEvictedByKubelet(pod)) {
            return new Cause(CauseKind.EVICTED, stopped, pod.status().message());
        }
        return rejected
                ? new Cause(
                        CauseKind.EVICTED,
                        stopped,
                        "the kubelet rejected it (" + pod.status().reason() + ")")
                : new Cause(CauseKind.NODE_LOST, stopped, "its containers vanished, as when the node restarts");
    }

    private static @Nullable Instant deletionStart(PartialPod pod) {
        Instant deadline = pod.metadata().deletionTimestamp();
        Long grace = pod.metadata().deletionGracePeriodSeconds();
        return deadline == null || grace == null
                ? null
                : deadline.minusSeconds(Math.clamp(grace, 0, Integer.MAX_VALUE));
    }
}
