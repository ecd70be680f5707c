package io.merapi.scheduler.cache;

import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A node whose kubelet rejected a pod, and which gets no pod of that shape for a time. The waiting pod's condition
 * lists these in a form that can be read back, so that a new scheduler and a simulation avoid the same nodes.
 *
 * @param reason the kubelet's, such as OutOfcpu
 * @param rejections how many back-offs there have been in a row, with this one
 */
public record AvoidedNode(String node, String reason, int rejections, Instant until) {
    private static final int MAX_NAMED = 5;
    private static final String PREFIX =
            "the nodes with room are avoided, because their kubelets rejected such a pod: ";
    private static final Pattern ENTRY =
            Pattern.compile("\\G(?:, )?node \"([^\"]++)\" \\(([^,]++), rejection (\\d{1,9}), until ([^)]++)\\)");

    /**
     * Only the pods of that pod set get the message that is read back, because the gang's other pods may have other
     * shapes.
     */
    public static WaitReason waitReason(PodSetKey podSetKey, String pod, List<AvoidedNode> nodes) {
        String message = PREFIX
                + nodes.stream().limit(MAX_NAMED).map(AvoidedNode::describe).collect(Collectors.joining(", "))
                + (nodes.size() > MAX_NAMED ? ", and more" : "");
        return new WaitReason(
                WaitReason.Code.REJECTED_BY_NODE,
                "for " + pod + ", " + message,
                null,
                Map.of(podSetKey, new WaitReason(WaitReason.Code.REJECTED_BY_NODE, message)),
                "");
    }

    /**
     * Reads the nodes back from a pod's condition. Empty for any other message: users choose parts of those, but never
     * how they begin.
     */
    static List<AvoidedNode> listedIn(String message) {
        if (!message.startsWith(PREFIX)) {
            return List.of();
        }
        return ENTRY.matcher(message.substring(PREFIX.length()))
                .results()
                .map(entry -> new AvoidedNode(
                        entry.group(1),
                        entry.group(2),
                        Integer.parseInt(entry.group(3)),
                        WireValues.timeOrEpoch(entry.group(4))))
                .toList();
    }

    public String describe() {
        return "node \"" + node + "\" (" + reason + ", rejection " + rejections + ", until "
                + WireValues.formatTime(until) + ")";
    }
}
