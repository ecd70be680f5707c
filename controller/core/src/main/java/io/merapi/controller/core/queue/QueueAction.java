package io.merapi.controller.core.queue;

import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.CommandFact;
import io.merapi.controller.core.Notice;

/** One write to a queue. Each applies only to the version that it was planned from. */
public sealed interface QueueAction {
    record SetParent(String parent) implements QueueAction {}

    record SetState(QueueState state) implements QueueAction {}

    record MarkClosedByParent(boolean closed) implements QueueAction {}

    /** Deletes a Command that has been carried out or cannot be, and tells the queue which. */
    record Dismiss(CommandFact command, Notice notice) implements QueueAction {}
}
