package io.merapi.api.nodefailure;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.WireValues;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a pod counts as lost: it is being deleted, its grace period has passed, and its node is unreachable, so no
 * kubelet will confirm that it has stopped. The scheduler, the controller and the command line must agree on this.
 */
public final class LostPods {
    private LostPods() {}

    /**
     * The node lifecycle controller sets Ready to Unknown when a kubelet stops reporting. A kubelet that reports False
     * still answers, and will confirm a deletion itself.
     */
    public static boolean isUnreachable(Node node) {
        return node.getStatus() != null
                && WireValues.listOrEmpty(node.getStatus().getConditions()).stream()
                        .anyMatch(condition ->
                                "Ready".equals(condition.getType()) && "Unknown".equals(condition.getStatus()));
    }

    /**
     * The API server sets {@code deletionTimestamp} to the end of the grace period. It is null for a pod that is not
     * being deleted.
     */
    public static boolean isLost(@Nullable Instant deletionTimestamp, boolean nodeUnreachable, Instant now) {
        return nodeUnreachable && deletionTimestamp != null && !deletionTimestamp.isAfter(now);
    }
}
