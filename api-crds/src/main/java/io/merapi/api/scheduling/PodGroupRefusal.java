package io.merapi.api.scheduling;

import io.merapi.api.WireValues;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Why the API server refuses the PodGroup that the controller makes for a pod. The controller puts the server's words in an annotation
 * of the pod, and the scheduler, which alone writes the pod's condition, gives them as the reason for its wait.
 *
 * @param minMember that of the group that could not be created. The command line reads no workloads, so it has no other way to know
 */
public record PodGroupRefusal(Cause cause, String message, int minMember) {
    /** Pod annotation. */
    public static final String ANNOTATION = "merapi.io/pod-group-refused";

    private static final int MAX_LENGTH = 800;

    private static final Pattern MIN_MEMBER_PREFIX = Pattern.compile("minMember (\\d{1,10}): ");

    /** The words of our own admission webhook. */
    private static final Pattern QUEUE_DENIAL = Pattern.compile(
            "spec\\.queue: (queue \"[^\"]*+\" (?:(does not exist)|is (?:Closed|Closing|Unknown))[^\\n]*+)");

    public enum Cause {
        QUEUE_NOT_FOUND,
        QUEUE_NOT_OPEN,
        OTHER
    }

    /** The value of the annotation. It begins with the size of a gang of several pods, as in "minMember 4: ". */
    public static String annotation(String serverMessage, int minMember) {
        return (minMember > 1 ? "minMember " + minMember + ": " : "") + WireValues.truncate(serverMessage, MAX_LENGTH);
    }

    public static PodGroupRefusal of(String annotation) {
        Matcher size = MIN_MEMBER_PREFIX.matcher(annotation);
        boolean sized = size.lookingAt();
        int minMember = sized ? Math.clamp(Long.parseLong(size.group(1)), 1, Integer.MAX_VALUE) : 1;
        String serverMessage = WireValues.truncate(annotation.substring(sized ? size.end() : 0), MAX_LENGTH);
        Matcher queue = QUEUE_DENIAL.matcher(serverMessage);
        if (!queue.find()) {
            return new PodGroupRefusal(Cause.OTHER, "its PodGroup is refused: " + serverMessage, minMember);
        }
        return new PodGroupRefusal(
                queue.group(2) != null ? Cause.QUEUE_NOT_FOUND : Cause.QUEUE_NOT_OPEN, queue.group(1), minMember);
    }
}
