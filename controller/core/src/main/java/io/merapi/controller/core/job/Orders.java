package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.CommandFact;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What users have asked of a job, by Command or annotation. An order is noted in the write that carries it out, and its Command
 * is deleted only after that, so it takes effect exactly once.
 */
final class Orders {
    // The keys in status.controlledResources. Stored jobs depend on their spelling.
    static final String COMMANDS = "merapi.io/commands";
    static final String SUSPEND = Keys.SUSPEND;

    /** {@code source} names the Command or annotation. */
    record Order(Action action, String reason, String source) {}

    private Orders() {}

    /** Takes one order, and notes it in the record. */
    static Optional<Order> take(JobView view, Map<String, String> record) {
        boolean suspend = "true".equals(view.annotation(Keys.SUSPEND));
        if (suspend != record.containsKey(SUSPEND) && !view.phase().isFinal()) {
            record.compute(SUSPEND, (_, _) -> suspend ? "true" : null);
            return Optional.of(
                    suspend
                            ? new Order(Action.ABORT_JOB, "Suspended", "the annotation " + Keys.SUSPEND)
                            : new Order(Action.RESUME_JOB, "Resumed", "the removal of the annotation " + Keys.SUSPEND));
        }
        List<CommandFact> done = carriedOut(view);
        return view.commands().stream()
                .filter(command -> !done.contains(command))
                .findFirst()
                .map(command -> {
                    record.put(
                            COMMANDS,
                            Stream.concat(done.stream(), Stream.of(command))
                                    .map(each -> each.ref().uid())
                                    .collect(Collectors.joining(",")));
                    return new Order(
                            requireNonNullElse(command.action(), Action.SYNC_JOB), "CommandIssued", command.describe());
                });
    }

    /** The Commands that are left to delete. */
    static List<CommandFact> carriedOut(JobView view) {
        if (view.commands().isEmpty()) {
            return List.of();
        }
        List<String> uids = List.of(
                view.status().controlledResources().getOrDefault(COMMANDS, "").split(",", -1));
        return view.commands().stream()
                .filter(command -> uids.contains(command.ref().uid()))
                .toList();
    }
}
