package io.merapi.controller.service;

import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Command;
import io.merapi.api.bus.CommandTargetKind;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds the Commands, hands each target its own in order, and clears away those that no target claims. */
final class Commands implements WatchListener<Command> {
    private static final Logger LOG = LoggerFactory.getLogger(Commands.class);

    /** A Command may be seen before its target is. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    interface Audience {
        /** All that name this target, oldest first. */
        void commandsChanged(ResourceID target, List<CommandFacts> commands);

        Optional<String> uidOf(ResourceID target);
    }

    private record Target(@Nullable CommandTargetKind kind, ResourceID id) {
        static Target of(CommandFacts command) {
            ObjectRef target = command.target();
            return new Target(
                    command.kind(),
                    new ResourceID(target.name(), target.namespace().isEmpty() ? null : target.namespace()));
        }
    }

    private record Entry(CommandFacts command, Instant seen) {}

    private final Outbox outbox;
    private final Map<CommandTargetKind, Audience> audiences;
    private final Map<String, Entry> byUid = new HashMap<>();
    private final Map<Target, List<CommandFacts>> byTarget = new HashMap<>();

    Commands(Outbox outbox, Audience jobs, Audience queues) {
        this.outbox = outbox;
        this.audiences = Map.of(CommandTargetKind.JOB, jobs, CommandTargetKind.QUEUE, queues);
    }

    @Override
    public synchronized void changed(Command object) {
        CommandFacts command = CommandFacts.of(object);
        Entry before = byUid.get(command.ref().uid());
        // An edit of its labels must not cost it its place.
        if (before != null && !object.isMarkedForDeletion() && before.command().hasSameTargetAndAction(command)) {
            return;
        }
        deleted(command.ref(), object);
        if (!object.isMarkedForDeletion()) {
            byUid.put(command.ref().uid(), new Entry(command, outbox.now()));
            edit(Target.of(command), commands -> commands.add(command));
        }
    }

    @Override
    public synchronized void deleted(ObjectRef ref, @Nullable Command last) {
        Entry gone = byUid.remove(ref.uid());
        if (gone != null) {
            edit(Target.of(gone.command()), commands -> commands.remove(gone.command()));
        }
    }

    private void edit(Target target, Consumer<List<CommandFacts>> change) {
        List<CommandFacts> commands = byTarget.computeIfAbsent(target, _ -> new ArrayList<>());
        change.accept(commands);
        commands.sort(CommandFacts.OLDEST_FIRST);
        audience(target).ifPresent(audience -> audience.commandsChanged(target.id(), List.copyOf(commands)));
        if (commands.isEmpty()) {
            byTarget.remove(target);
        }
    }

    private Optional<Audience> audience(Target target) {
        return Optional.ofNullable(target.kind()).map(audiences::get);
    }

    synchronized void sweep(Instant now) {
        for (Entry entry : byUid.values()) {
            CommandFacts command = entry.command();
            Target target = Target.of(command);
            if (entry.seen().plus(PATIENCE).isBefore(now)
                    && audience(target)
                            .flatMap(audience -> audience.uidOf(target.id()))
                            .filter(command::isFor)
                            .isEmpty()) {
                dismissIfOrphaned(command);
            }
        }
    }

    /** The target is read first, as the cache that lacks it may be the one that is behind. */
    private void dismissIfOrphaned(CommandFacts command) {
        CommandTargetKind kind = command.kind();
        // A name that no object can have could lead the path elsewhere.
        if (kind == null || !Names.isSubdomain(command.target().name())) {
            dismiss(command);
            return;
        }
        outbox.send(
                Lane.STATUS,
                "targets",
                command.ref()::uid,
                () -> Request.get(ObjectRequests.path(kind.type(), command.target())),
                reply -> {
                    String uid = command.target().uid();
                    if (reply.notFound() || (reply.ok() && !uid.isEmpty() && !reply.showsLiveObject(uid))) {
                        dismiss(command);
                    }
                });
    }

    private void dismiss(CommandFacts command) {
        String message = command.describe() + " is ignored: there is no Job or Queue "
                + WireValues.quote(command.target().name()) + " with its target's UID";
        outbox.send(
                Lane.STATUS,
                "commands",
                command.ref()::uid,
                () -> ObjectRequests.delete(Command.class, command.ref()),
                reply -> {
                    if (reply.ok()) {
                        LOG.warn("In namespace {}, {}", command.ref().namespace(), message);
                        outbox.record(Command.class, command.ref(), EventContent.warning("CommandIgnored", message));
                    }
                });
    }
}
