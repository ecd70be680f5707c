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
 * The fields that the controller needs of a Volcano Command.
 *
 * @param kind null if the target is neither a Job nor a Queue
 * @param target has an empty namespace for a Queue, and an empty UID if the Command gives none
 * @param action null if the target's kind does not support it
 */
public record CommandFacts(
        ObjectRef ref,
        Instant created,
        String version,
        @Nullable CommandTargetKind kind,
        ObjectRef target,
        @Nullable Action action) {
    /** Creation times are in whole seconds, so the Commands of one second are ordered by resourceVersion. */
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

    /** Whether the Command targets the object with this UID, and not an earlier one of the same name. */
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
