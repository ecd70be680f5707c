package io.merapi.controller.core.facts;

import io.merapi.api.WireValues;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueState;
import io.merapi.api.scheduling.QueueStatus;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the controller needs of a Queue.
 *
 * @param parent empty if the queue names none
 * @param state null until the controller has set it
 * @param closedByParent whether it was closed only because its parent was
 * @param forwardsJobs whether its jobs are meant for other clusters
 */
public record QueueStateFacts(
        String name, String parent, @Nullable QueueState state, boolean closedByParent, boolean forwardsJobs) {
    public static final String CLOSED_BY_PARENT = "volcano.sh/closed-by-parent";

    public static QueueStateFacts of(Queue queue) {
        QueueSpec spec = queue.getSpec();
        QueueStatus status = queue.getStatus();
        return new QueueStateFacts(
                queue.getMetadata().getName(),
                spec == null ? "" : WireValues.textOr(spec.parent(), ""),
                status == null ? null : QueueState.of(status.state()).orElse(null),
                "true"
                        .equals(WireValues.mapOrEmpty(queue.getMetadata().getAnnotations())
                                .get(CLOSED_BY_PARENT)),
                spec != null && !spec.extendClusters().isEmpty());
    }

    public String parentOrRoot() {
        return QueueTree.parentOrRoot(parent);
    }

    public boolean closed() {
        return QueueState.isClosedOrClosing(state);
    }
}
