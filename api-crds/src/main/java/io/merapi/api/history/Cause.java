package io.merapi.api.history;

import io.merapi.api.WireValues;
import io.merapi.api.pod.EvictionMessage;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Why a run ended, or why a pod stopped. Show it with {@link #describe}.
 *
 * @param pod the pod that it is about, if it is about one
 * @param message what there is to say beyond {@code pod}, on one line of at most {@link #MAX_MESSAGE} characters
 */
public record Cause(CauseKind kind, @Nullable StoppedPod pod, String message) {
    public static final int MAX_MESSAGE = 400;

    private static final Pattern LINE_BREAKS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]+");

    public Cause {
        message = LINE_BREAKS
                .matcher(WireValues.truncate(message, MAX_MESSAGE))
                .replaceAll(" ")
                .strip();
    }

    public static Cause of(CauseKind kind, String message) {
        return new Cause(kind, null, message);
    }

    public static Cause unreachableNode(@Nullable StoppedPod pod) {
        return new Cause(CauseKind.NODE_LOST, pod, "the node is unreachable");
    }

    /**
     * The true cause if the pod is being deleted on an unreachable node. Kubernetes evicts the pods of a dead node as it
     * does for any taint, and an administrator may delete them.
     */
    public Cause onUnreachableNode() {
        return preemptor().isEmpty() ? unreachableNode(pod) : this;
    }

    /** The job that got the capacity, as {@link EvictionMessage#preemptor} names it. Empty if there is none. */
    public String preemptor() {
        return kind.isDisruption() ? new EvictionMessage(message).preemptor() : "";
    }

    /** The whole cause in words, without its kind. */
    public String describe() {
        if (pod == null) {
            return message;
        }
        return message.isEmpty() ? pod.describe() : pod.describe() + (pod.failed() ? "; " : ": ") + message;
    }

    /** The same cause, with a further clause at the end of its message. */
    public Cause and(String clause) {
        return clause.isEmpty() ? this : new Cause(kind, pod, message.isEmpty() ? clause : message + "; " + clause);
    }

    /** For the end of a run. The scheduler evicts a gang as a whole, so one of its pods is not worth naming. */
    public Cause ofWholeGang() {
        return !preemptor().isEmpty() || kind == CauseKind.DEADLINE_EXCEEDED ? of(kind, message) : this;
    }

    /** The words for a job that completed although this many of its pods, one or more, failed. */
    public static String completedWithFailedPods(int failed) {
        return "completed with " + failed + (failed == 1 ? " failed pod" : " failed pods");
    }
}
