package io.merapi.cli.why;

import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueuePolicies;
import io.merapi.scheduler.cache.WaitReason;
import java.util.List;

/** Names the queues that a refused namespace may use. A pod cannot be moved, so no remedy would say that. */
final class QueuePolicyNotes {
    private static final int MAX_LISTED = 10;

    private QueuePolicyNotes() {}

    static List<String> of(ClusterSnapshot cluster, String namespace, String reason) {
        if (!reason.equals(WaitReason.Code.NAMESPACE_NOT_ALLOWED.wire())) {
            return List.of();
        }
        List<String> queues = new QueuePolicies(cluster).usableQueues(namespace);
        return List.of(
                queues.isEmpty()
                        ? "Its namespace may use no open queue. An administrator can give it a label that a policy selects."
                        : "Its namespace may use the " + (queues.size() == 1 ? "queue " : "queues ")
                                + String.join(", ", queues.subList(0, Math.min(MAX_LISTED, queues.size())))
                                + (queues.size() > MAX_LISTED ? " and more." : "."));
    }
}
