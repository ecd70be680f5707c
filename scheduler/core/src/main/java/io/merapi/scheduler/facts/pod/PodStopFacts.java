package io.merapi.scheduler.facts.pod;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.PodCauses;
import io.merapi.api.pod.PartialPod;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Why and when a pod on a node ended, or began to be deleted.
 *
 * @param at null if the pod does not say
 */
public record PodStopFacts(Cause cause, @Nullable Instant at) {
    private static final Cause SUCCEEDED = Cause.of(CauseKind.COMPLETED, "");

    /** Null for a pod that has not stopped, and for a vcjob's, whose history the job controller keeps. */
    public static @Nullable PodStopFacts of(PartialPod pod, @Nullable Instant finishedAt) {
        Cause cause = pod.status().phase().equals("Succeeded")
                ? SUCCEEDED
                : PodCauses.of(pod).orElse(null);
        if (cause == null || !pod.isBound() || pod.metadata().controllingJob().isPresent()) {
            return null;
        }
        if (cause.kind() == CauseKind.DELETED) {
            // A batch Job whose containers are restarted in place deletes its pods at its backoffLimit.
            cause = cause.and(PodCauses.containerRestarts(pod));
        }
        Instant deadline = pod.metadata().deletionTimestamp();
        long grace =
                Math.clamp(requireNonNullElse(pod.metadata().deletionGracePeriodSeconds(), 0L), 0, Integer.MAX_VALUE);
        return new PodStopFacts(cause, deadline == null ? finishedAt : deadline.minusSeconds(grace));
    }
}
