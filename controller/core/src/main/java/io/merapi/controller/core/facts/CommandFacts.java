package io.merapi.controller.core.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.Command;
import io.merapi.api.bus.CommandTargetKind;
import java.time.Instant;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a Command.
 *
 * @param kind null if the target is nothing that takes commands
 * @param target its namespace is empty for a queue, and its UID if the author gave none
 * @param action null if it is none that the target knows
 */
public record CommandFacts(
        ObjectRef ref,
        Instant created,
        String version,
        @Nullable CommandTargetKind kind,
        ObjectRef target,
        @Nullable Action action) {
    /** Times are in whole seconds, so the versions, which count up, order the commands of one second. */
    public static final Comparator<CommandFacts> OLDEST_FIRST = Comparator.comparing(CommandFacts::created)
            .thenComparingInt(command -> command.version().length())
            .thenComparing(CommandFacts::version);

    public static CommandFacts of(Command command) {
        ObjectMeta metadata = command.getMetadata();
        OwnerReference target = requireNonNullElse(command.target(), new OwnerReference());
        CommandTargetKind kind =
                CommandTargetKind.of(target.getApiVersion(), target.getKind()).orElse(null);
        return new CommandFacts(
                ObjectRef.of(metadata),
                WireValues.timeOrEpoch(metadata.getCreationTimestamp()),
                WireValues.textOr(metadata.getResourceVersion(), ""),
                kind,
                new ObjectRef(
                        kind == CommandTargetKind.QUEUE ? "" : metadata.getNamespace(),
                        WireValues.textOr(target.getName(), ""),
                        WireValues.textOr(target.getUid(), "")),
                Action.of(command.action())
                        .filter(action -> kind != null && kind.actions().contains(action))
                        .orElse(null));
    }

    /** Whether it means this incarnation of its target. */
    public boolean isFor(String uid) {
        return target.uid().isEmpty() || target.uid().equals(uid);
    }

    public boolean hasSameTargetAndAction(CommandFacts other) {
        return kind == other.kind && target.equals(other.target) && action == other.action;
    }

    public String describe() {
        return "command " + ref.name() + (action == null ? "" : " (" + action.wire() + ")");
    }
}
