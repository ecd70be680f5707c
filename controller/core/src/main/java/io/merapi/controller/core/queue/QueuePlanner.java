package io.merapi.controller.core.queue;

import io.merapi.api.Keys;
import io.merapi.api.bus.Action;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.queue.QueueAction.MarkClosedByParent;
import io.merapi.controller.core.queue.QueueAction.SetParent;
import io.merapi.controller.core.queue.QueueAction.SetState;
import io.merapi.controller.core.write.EventContent;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans a queue's next write. The closed-by-parent annotation is set before the state changes to closed, and cleared
 * after it reopens. So a crash between the two writes never makes it look as if a user had closed the queue.
 */
public final class QueuePlanner {
    private QueuePlanner() {}

    /** A queue is {@code empty} when it has no PodGroup in any phase. */
    public static Optional<QueueAction> plan(QueueStateFacts queue, @Nullable QueueStateFacts parent, boolean empty) {
        if (QueueTree.isRoot(queue.name())) {
            return queue.state() == QueueState.OPEN ? Optional.empty() : Optional.of(new SetState(QueueState.OPEN));
        }
        // The state is written first. Jobs are refused until it is set, while a missing parent already means root.
        return state(queue, parent, empty)
                .or(() -> queue.parent().isEmpty() ? Optional.of(new SetParent(Keys.ROOT_QUEUE)) : Optional.empty());
    }

    /**
     * The next write for a queue's oldest Command. The Command is deleted only once the queue has the requested state,
     * and later Commands wait until then. So repeating one after a crash changes nothing.
     */
    public static QueueAction planCommand(
            CommandFacts command, QueueStateFacts queue, @Nullable QueueStateFacts parent, boolean empty) {
        boolean opens = command.action() == Action.OPEN_QUEUE;
        boolean closes = command.action() == Action.CLOSE_QUEUE;
        if (closes && QueueTree.isRoot(queue.name())) {
            return refuse(command, "root cannot be closed");
        }
        if (waitsForParent(command, parent)) {
            return refuse(command, "its parent \"" + queue.parent() + "\" must be opened first");
        }
        if (opens && queue.state() != QueueState.OPEN) {
            return new SetState(QueueState.OPEN);
        }
        if (closes && !queue.closed()) {
            return new SetState(empty ? QueueState.CLOSED : QueueState.CLOSING);
        }
        // A queue that a user has closed directly must not reopen with its parent, so the annotation is cleared.
        return (opens || closes) && queue.closedByParent()
                ? new MarkClosedByParent(false)
                : new QueueAction.DeleteCommand(
                        command, EventContent.normal("CommandIssued", command.describe() + " is carried out"));
    }

    /** Whether the Command opens a queue whose parent is closed. Another Command may be about to open that parent. */
    public static boolean waitsForParent(CommandFacts command, @Nullable QueueStateFacts parent) {
        return command.action() == Action.OPEN_QUEUE && isClosed(parent);
    }

    private static QueueAction refuse(CommandFacts command, String why) {
        return new QueueAction.DeleteCommand(
                command, EventContent.warning("CommandIgnored", command.describe() + " is ignored: " + why));
    }

    private static boolean isClosed(@Nullable QueueStateFacts parent) {
        return parent != null && !QueueTree.isRoot(parent.name()) && parent.closed();
    }

    private static Optional<QueueAction> state(QueueStateFacts queue, @Nullable QueueStateFacts parent, boolean empty) {
        boolean parentClosed = isClosed(parent);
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
