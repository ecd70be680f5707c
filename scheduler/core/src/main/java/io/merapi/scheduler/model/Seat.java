package io.merapi.scheduler.model;

import io.merapi.scheduler.resources.Amounts;
import org.jspecify.annotations.Nullable;

/** The room of one pod on one node, and whom it is charged to. While it is only held, no pod has been bound to it. */
public final class Seat {
    private final NodeState node;
    private final Amounts request;
    final @Nullable Gang gang;

    @Nullable
    QueueAccount queue;

    boolean held;

    Seat(NodeState node, Amounts request, @Nullable Gang gang, boolean held) {
        this.node = node;
        this.request = request;
        this.gang = gang;
        this.held = held;
    }

    public NodeState node() {
        return node;
    }

    public Amounts request() {
        return request;
    }
}
