package io.merapi.controller.wiring.command;

import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Command;
import io.merapi.api.bus.CommandTargetKind;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.write.ObjectRequests;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives each Job and Queue its Commands in order, and deletes the Commands whose target does not exist. */
public final class CommandDispatcher implements WatchListener<Command> {
    private static final ObjectLog LOG = ObjectLog.of(CommandDispatcher.class, "Command");

    /** How long a Command may wait for its target, whose watch event can arrive later than its own. */
    private static final Duration TARGET_TIMEOUT = Duration.ofSeconds(30);

    private record CommandTarget(@Nullable CommandTargetKind kind, ReconcileKey key) {
        static CommandTarget of(CommandFacts command) {
            return new CommandTarget(command.kind(), ReconcileKey.of(command.target()));
        }
    }

    private record ObservedCommand(CommandFacts command, Instant firstSeen) {}

    private final WriteSender writes;
    private final ControllerClock tasks;
    private final Map<CommandTargetKind, CommandReceiver> receivers;
    private final Map<String, ObservedCommand> byUid = new HashMap<>();
    private final Map<CommandTarget, List<CommandFacts>> byTarget = new HashMap<>();

    public CommandDispatcher(CommandReceiver jobs, CommandReceiver queues, WriteSender writes, ControllerClock tasks) {
        this.writes = writes;
        this.tasks = tasks;
        this.receivers = Map.of(CommandTargetKind.JOB, jobs, CommandTargetKind.QUEUE, queues);
    }

    @Override
    public synchronized void changed(Command object) {
        CommandFacts command = CommandFacts.of(object);
        ObservedCommand before = byUid.get(command.ref().uid());
        // Commands are ordered by resourceVersion within a second, so an edit of the labels must not move one to the
        // end.
        if (before != null && !object.isMarkedForDeletion() && before.command().hasSameTargetAndAction(command)) {
            return;
        }
        deleted(command.ref(), object);
        if (!object.isMarkedForDeletion()) {
            byUid.put(command.ref().uid(), new ObservedCommand(command, tasks.now()));
            editAndDispatch(CommandTarget.of(command), commands -> commands.add(command));
        }
    }

    @Override
    public synchronized void deleted(ObjectRef ref, @Nullable Command last) {
        ObservedCommand removed = byUid.remove(ref.uid());
        if (removed != null) {
            editAndDispatch(CommandTarget.of(removed.command()), commands -> commands.remove(removed.command()));
        }
    }

    private void editAndDispatch(CommandTarget target, Consumer<List<CommandFacts>> edit) {
        List<CommandFacts> commands = byTarget.computeIfAbsent(target, _ -> new ArrayList<>());
        edit.accept(commands);
        commands.sort(CommandFacts.OLDEST_FIRST);
        receiverOf(target).ifPresent(receiver -> receiver.commandsChanged(target.key(), List.copyOf(commands)));
        if (commands.isEmpty()) {
            byTarget.remove(target);
        }
    }

    private Optional<CommandReceiver> receiverOf(CommandTarget target) {
        return Optional.ofNullable(target.kind()).map(receivers::get);
    }

    /** Deletes the Commands that have had no target for too long. */
    public synchronized void sweep(Instant now) {
        for (ObservedCommand observed : byUid.values()) {
            CommandFacts command = observed.command();
            CommandTarget target = CommandTarget.of(command);
            if (observed.firstSeen().plus(TARGET_TIMEOUT).isBefore(now)
                    && receiverOf(target)
                            .flatMap(receiver -> receiver.uidOf(target.key()))
                            .filter(command::isFor)
                            .isEmpty()) {
                deleteIfOrphaned(command);
            }
        }
    }

    /** Reads the target from the API server first, because the cache that lacks it may be stale. */
    private void deleteIfOrphaned(CommandFacts command) {
        CommandTargetKind kind = command.kind();
        // The name comes from a user. One such as "../pods" would make the request read another path.
        if (kind == null || !Names.isSubdomain(command.target().name())) {
            delete(command);
            return;
        }
        writes.send(
                Lane.STATUS,
                "targets",
                command.ref()::uid,
                () -> Request.get(ObjectRequests.path(kind.type(), command.target())),
                reply -> {
                    String uid = command.target().uid();
                    if (reply.notFound() || (reply.ok() && !uid.isEmpty() && !reply.showsLiveObject(uid))) {
                        delete(command);
                    }
                });
    }

    private void delete(CommandFacts command) {
        String message = command.describe() + " is ignored: there is no Job or Queue "
                + WireValues.quote(command.target().name()) + " with its target's UID";
        writes.send(
                Lane.STATUS,
                "commands",
                command.ref()::uid,
                () -> ObjectRequests.delete(Command.class, command.ref()),
                reply -> {
                    if (reply.ok()) {
                        LOG.warn(command.ref(), message);
                        writes.recordEvent(
                                Command.class, command.ref(), EventContent.warning("CommandIgnored", message));
                    }
                });
    }
}
