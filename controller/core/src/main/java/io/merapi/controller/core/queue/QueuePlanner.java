package io.merapi.controller.core.queue;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.queue.QueueAction.MarkClosedByParent;
import io.merapi.controller.core.queue.QueueAction.SetParent;
import io.merapi.controller.core.queue.QueueAction.SetState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives a queue's next write. The mark of a closing parent is set before the state and cleared after it, so a crash between
 * the two never leaves a queue looking as if it had been closed for its own sake.
 */
public final class QueuePlanner {
    private QueuePlanner() {}

    /** A queue is {@code empty} when it has no PodGroup in any phase. */
    public static Optional<QueueAction> plan(QueueFact queue, @Nullable QueueFact parent, boolean empty) {
        if (queue.name().equals(Keys.ROOT_QUEUE)) {
            return queue.state() == QueueState.OPEN ? Optional.empty() : Optional.of(new SetState(QueueState.OPEN));
        }
        // The state goes first: work is refused until it is set, while a missing parent already reads as root.
        return state(queue, parent, empty)
                .or(() -> queue.parent().isEmpty() ? Optional.of(new SetParent(Keys.ROOT_QUEUE)) : Optional.empty());
    }

    private static Optional<QueueAction> state(QueueFact queue, @Nullable QueueFact parent, boolean empty) {
        boolean parentClosed = parent != null && !parent.name().equals(Keys.ROOT_QUEUE) && parent.closed();
        boolean reopened = queue.closedByParent() && parent != null && !parentClosed;
        QueueAction close = queue.closedByParent()
                ? new SetState(empty ? QueueState.CLOSED : QueueState.CLOSING)
                : new MarkClosedByParent(true);
        var open = new SetState(QueueState.OPEN);
        return Optional.ofNullable(
                switch (queue.state()) {
                    case null -> parentClosed ? close : open;
                    case OPEN -> parentClosed ? close : reopened ? new MarkClosedByParent(false) : null;
                    case CLOSING -> reopened ? open : empty ? new SetState(QueueState.CLOSED) : null;
                    case CLOSED -> reopened ? open : null;
                    case UNKNOWN -> null;
                });
    }
}
