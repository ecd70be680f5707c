package io.merapi.controller.core.queue;

import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.write.EventContent;

/** One write to a queue. Each applies only to the version that it was planned from. */
public sealed interface QueueAction {
    record SetParent(String parent) implements QueueAction {}

    record SetState(QueueState state) implements QueueAction {}

    record MarkClosedByParent(boolean closed) implements QueueAction {}

    /** Deletes a Command that has been executed or refused, and records which as an event on the queue. */
    record DeleteCommand(CommandFacts command, EventContent event) implements QueueAction {}
}
