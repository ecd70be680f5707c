package io.merapi.api.history;

import io.merapi.api.WireValues;
import java.util.Optional;
import java.util.regex.Matcher;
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
    private static final Pattern PREEMPTOR =
            Pattern.compile("(?:preempted by|reclaimed for|evicted for) ([\\w.]+) ([\\w.-]+)/([\\w.-]+)");

    /** The workload that got the capacity. {@code kind} is spelled as in the scheduler's message. */
    public record Preemptor(String kind, String namespace, String name) {}

    public Cause {
        message = LINE_BREAKS
                .matcher(WireValues.truncate(message, MAX_MESSAGE))
                .replaceAll(" ")
                .strip();
    }

    public static Cause of(CauseKind kind, String message) {
        return new Cause(kind, null, message);
    }

    /** Read from a message that starts like "preempted by vcjob ml/urgent", "reclaimed for ..." or "evicted for ...". */
    public Optional<Preemptor> preemptor() {
        Matcher named = PREEMPTOR.matcher(message);
        return kind.isDisruption() && named.lookingAt()
                ? Optional.of(new Preemptor(named.group(1), named.group(2), named.group(3)))
                : Optional.empty();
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
        return preemptor().isPresent() || kind == CauseKind.DEADLINE_EXCEEDED ? of(kind, message) : this;
    }
}
