package io.merapi.cli.objects;

import io.merapi.api.history.Cause;
import io.merapi.api.history.StoppedPod;
import org.jspecify.annotations.Nullable;

/**
 * Why a job or a run ended, or why a pod stopped. The components are the fields of the JSON output, and text that does
 * not apply is empty.
 *
 * @param kind one word, from {@link io.merapi.api.history.CauseKind}
 * @param message the whole cause in words
 * @param preemptor the job that got the capacity, as KIND/NAME, followed by "in NAMESPACE" if that is another one
 */
public record CauseSummary(
        String kind,
        String message,
        String preemptor,
        String pod,
        String node,
        @Nullable Integer exitCode) {
    static CauseSummary of(Cause cause) {
        return of(cause, cause.describe());
    }

    static CauseSummary of(Cause cause, String message) {
        StoppedPod pod = cause.pod();
        return new CauseSummary(
                cause.kind().wire(),
                message,
                cause.preemptor(),
                pod == null ? "" : pod.name(),
                pod == null ? "" : pod.node(),
                pod == null ? null : pod.exitCode());
    }

    /** As in "Failed: pod train-0 on node n1 failed with exit code 1". */
    public String describe() {
        return message.isEmpty() ? kind : kind + ": " + message;
    }
}
