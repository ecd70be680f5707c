package io.merapi.controller.wiring.command;

import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.util.List;
import java.util.Optional;

/** The controller of a kind that Commands can target. */
public interface CommandReceiver {
    /** {@code commands} are all that name this target, oldest first. */
    void commandsChanged(ReconcileKey target, List<CommandFacts> commands);

    /** Empty if the target is not cached, or is being deleted. */
    Optional<String> uidOf(ReconcileKey target);
}
