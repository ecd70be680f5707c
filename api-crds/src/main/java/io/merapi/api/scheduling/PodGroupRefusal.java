package io.merapi.api.scheduling;

import io.merapi.api.WireValues;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Why the API server refused the PodGroup that the controller tried to create for a pod. The controller copies the
 * server's message into an annotation of the pod. The scheduler, which is the only writer of the pod's condition,
 * reports it there.
 *
 * @param minMember the minMember of the refused group. The command line reads no workloads, so it has no other source
 * for it
 */
public record PodGroupRefusal(Cause cause, String message, int minMember) {
    /** Pod annotation. */
    public static final String ANNOTATION = "merapi.io/pod-group-refused";

    private static final int MAX_LENGTH = 800;

    private static final Pattern MIN_MEMBER_PREFIX = Pattern.compile("minMember (\\d{1,10}): ");

    /** Matches the message of Merapi's own webhook for a missing or closed queue. */
    private static final Pattern QUEUE_DENIAL = Pattern.compile(
            "spec\\.queue: (queue \"[^\"]*+\" (?:(does not exist)|is (?:Closed|Closing|Unknown))[^\\n]*+)");

    /** The same for a namespace or a priority class that a QueuePolicy does not allow. */
    private static final Pattern POLICY_DENIAL = Pattern.compile(
            "spec\\.queue: (namespace \"[^\"]*+\" may not use queue [^\\n]*+)|spec\\.priorityClassName: (QueuePolicy [^\\n]*+)");

    private static final Pattern QUEUE_NAME = Pattern.compile("\\bqueue \"([^\"]*+)\"");

    public enum Cause {
        QUEUE_NOT_FOUND,
        QUEUE_NOT_OPEN,
        NAMESPACE_NOT_ALLOWED,
        PRIORITY_CLASS_NOT_ALLOWED,
        OTHER
    }

    /** The value of the annotation. It begins with the size of a gang of several pods, as in "minMember 4: ". */
    public static String annotation(String serverMessage, int minMember) {
        return (minMember > 1 ? "minMember " + minMember + ": " : "") + WireValues.truncate(serverMessage, MAX_LENGTH);
    }

    /** The queue that the message is about, or empty. */
    public String queue() {
        Matcher queue = QUEUE_NAME.matcher(message);
        return queue.find() ? queue.group(1) : "";
    }

    public static PodGroupRefusal of(String annotation) {
        Matcher size = MIN_MEMBER_PREFIX.matcher(annotation);
        boolean sized = size.lookingAt();
        int minMember = sized ? Math.clamp(Long.parseLong(size.group(1)), 1, Integer.MAX_VALUE) : 1;
        String serverMessage = WireValues.truncate(annotation.substring(sized ? size.end() : 0), MAX_LENGTH);
        Matcher queue = QUEUE_DENIAL.matcher(serverMessage);
        if (!queue.find()) {
            Matcher policy = POLICY_DENIAL.matcher(serverMessage);
            if (policy.find()) {
                return policy.group(1) != null
                        ? new PodGroupRefusal(Cause.NAMESPACE_NOT_ALLOWED, policy.group(1), minMember)
                        : new PodGroupRefusal(Cause.PRIORITY_CLASS_NOT_ALLOWED, policy.group(2), minMember);
            }
            return new PodGroupRefusal(Cause.OTHER, "its PodGroup is refused: " + serverMessage, minMember);
        }
        return new PodGroupRefusal(
                queue.group(2) != null ? Cause.QUEUE_NOT_FOUND : Cause.QUEUE_NOT_OPEN, queue.group(1), minMember);
    }
}
