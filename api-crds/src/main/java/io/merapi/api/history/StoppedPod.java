package io.merapi.api.history;

import io.merapi.api.WireValues;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The pod that a {@link Cause} is about. Text that is not known is empty.
 *
 * @param failed whether it failed by itself. Only then does it have a container, an exit code and a reason
 * @param reason the kubelet's word for the failure, such as OOMKilled
 */
public record StoppedPod(
        String name,
        String node,
        boolean failed,
        String container,
        @Nullable Integer exitCode,
        String reason) {
    private static final int MAX_NAME = 253;
    private static final int MAX_WORD = 63;
    private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^\\w.-]");

    /** Each text becomes one word of bounded length, so that {@link #describe} can be parsed again. */
    public StoppedPod {
        name = word(WireValues.textOr(name, "unknown"), MAX_NAME);
        node = word(node, MAX_NAME);
        container = failed ? word(container, MAX_WORD) : "";
        exitCode = failed ? exitCode : null;
        reason = failed ? word(reason, MAX_WORD) : "";
    }

    /** A pod that something else stopped. */
    public static StoppedPod of(String name, String node) {
        return new StoppedPod(name, node, false, "", null, "");
    }

    /** As in "pod train-0 on node n1 failed with exit code 137 in container main (OOMKilled)". */
    public String describe() {
        return "pod " + name
                + (node.isEmpty() ? "" : " on node " + node)
                + (failed ? " failed" : "")
                + (exitCode == null ? "" : " with exit code " + exitCode)
                + (container.isEmpty() ? "" : " in container " + container)
                + (reason.isEmpty() ? "" : " (" + reason + ")");
    }

    private static String word(String text, int length) {
        return NOT_IN_A_NAME.matcher(WireValues.truncate(text, length)).replaceAll("_");
    }
}
