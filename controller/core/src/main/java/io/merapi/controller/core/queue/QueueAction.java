package io.merapi.controller.core.queue;

import io.merapi.api.scheduling.QueueState;

/** One write to a queue. Each applies only to the version that it was planned from. */
public sealed interface QueueAction {
    record SetParent(String parent) implements QueueAction {}

    record SetState(QueueState state) implements QueueAction {}

    record MarkClosedByParent(boolean closed) implements QueueAction {}
}
