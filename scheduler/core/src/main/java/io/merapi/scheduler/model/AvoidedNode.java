package io.merapi.scheduler.model;

import io.merapi.api.Wire;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A node whose kubelet rejected a pod, and which gets no pod of that shape for a time. The waiting pod's condition lists these in a
 * form that can be read back, so that a new scheduler and a simulation avoid the same nodes.
 *
 * @param reason the kubelet's, such as OutOfcpu
 * @param rejections how many back-offs there have been in a row, with this one
 */
public record AvoidedNode(String node, String reason, int rejections, Instant until) {
    private static final int MOST_NAMED = 5;
    private static final String OPENING =
            "the nodes with room are avoided, because their kubelets rejected such a pod: ";
    private static final Pattern ENTRY =
            Pattern.compile("\\G(?:, )?node \"([^\"]++)\" \\(([^,]++), rejection (\\d{1,9}), until ([^)]++)\\)");

    /** Only the pods of that slot get the message that is read back: the gang's other pods may have other shapes. */
    public static Wait waitFor(Slot slot, String pod, List<AvoidedNode> nodes) {
        String message = OPENING
                + nodes.stream().limit(MOST_NAMED).map(AvoidedNode::describe).collect(Collectors.joining(", "))
                + (nodes.size() > MOST_NAMED ? ", and more" : "");
        return new Wait(
                Wait.Reason.REJECTED_BY_NODE,
                "for " + pod + ", " + message,
                null,
                Map.of(slot, new Wait(Wait.Reason.REJECTED_BY_NODE, message)),
                "");
    }

    /** Empty for any other message. Users choose parts of those, but never how they begin. */
    static List<AvoidedNode> listedIn(String message) {
        if (!message.startsWith(OPENING)) {
            return List.of();
        }
        return ENTRY.matcher(message.substring(OPENING.length()))
                .results()
                .map(entry -> new AvoidedNode(
                        entry.group(1), entry.group(2), Integer.parseInt(entry.group(3)), Wire.instant(entry.group(4))))
                .toList();
    }

    public String describe() {
        return "node \"" + node + "\" (" + reason + ", rejection " + rejections + ", until " + Wire.time(until) + ")";
    }
}
