package io.merapi.controller.core;

import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueSpec;
import io.merapi.api.scheduling.QueueState;
import io.merapi.api.scheduling.QueueStatus;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a Queue.
 *
 * @param parent empty when the queue names none
 * @param state null until the controller has set it
 * @param forwards whether its jobs are meant for other clusters
 */
public record QueueFact(
        String name, String parent, @Nullable QueueState state, boolean closedByParent, boolean forwards) {
    public static final String CLOSED_BY_PARENT = "volcano.sh/closed-by-parent";

    public static QueueFact of(Queue queue) {
        QueueSpec spec = queue.getSpec();
        QueueStatus status = queue.getStatus();
        return new QueueFact(
                queue.getMetadata().getName(),
                spec == null ? "" : Wire.text(spec.parent(), ""),
                status == null ? null : QueueState.of(status.state()).orElse(null),
                "true".equals(Wire.map(queue.getMetadata().getAnnotations()).get(CLOSED_BY_PARENT)),
                spec != null && !spec.extendClusters().isEmpty());
    }

    public String parentOrRoot() {
        return Wire.text(parent, Keys.ROOT_QUEUE);
    }

    public boolean closed() {
        return state == QueueState.CLOSED || state == QueueState.CLOSING;
    }
}
