package io.merapi.api.scheduling;

import io.merapi.api.Wire;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Why the API server refuses the PodGroup that the controller makes for a pod. The controller puts the server's words in an annotation
 * of the pod, and the scheduler, which alone writes the pod's condition, gives them as the reason for its wait.
 */
public record GroupRefusal(Cause cause, String message) {
    /** Pod annotation. */
    public static final String ANNOTATION = "merapi.io/pod-group-refused";

    public static final int MAX_LENGTH = 800;

    /** The words of our own admission webhook. */
    private static final Pattern OF_QUEUE = Pattern.compile(
            "spec\\.queue: (queue \"[^\"]*+\" (?:(does not exist)|is (?:Closed|Closing|Unknown))[^\\n]*+)");

    public enum Cause {
        QUEUE_NOT_FOUND,
        QUEUE_NOT_OPEN,
        OTHER
    }

    public static GroupRefusal of(String annotation) {
        String words = Wire.cut(annotation, MAX_LENGTH);
        Matcher queue = OF_QUEUE.matcher(words);
        if (!queue.find()) {
            return new GroupRefusal(Cause.OTHER, "its PodGroup is refused: " + words);
        }
        return new GroupRefusal(queue.group(2) != null ? Cause.QUEUE_NOT_FOUND : Cause.QUEUE_NOT_OPEN, queue.group(1));
    }
}
