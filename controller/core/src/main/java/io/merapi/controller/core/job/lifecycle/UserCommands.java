package io.merapi.controller.core.job.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The actions that users request for a job, by a Command or by an annotation. Each is recorded in the same
 * status write that executes it, and its Command is deleted only after that, so it takes effect exactly once.
 */
public final class UserCommands {
    // The keys in status.controlledResources. Stored jobs depend on their spelling.
    static final String COMMANDS = "merapi.io/commands";
    public static final String SUSPEND = Keys.SUSPEND;

    /** {@code source} names the Command or annotation. */
    record RequestedAction(Action action, String reason, String source) {}

    private UserCommands() {}

    static boolean cancels(JobSnapshot snapshot) {
        return CancelAndRetry.isCancelled(snapshot.job().getMetadata()) && CancelAndRetry.canCancel(snapshot.phase());
    }

    /**
     * Returns whether to retry the job now. A retry waits until the pods have stopped and the PodGroup is gone, so that
     * the job inherits neither its place in line nor the scheduler's record of its running time. A request that does not
     * apply is recorded too, so that it cannot retry a later failure.
     */
    static boolean takeRetry(JobSnapshot snapshot, JobPods jobPods, Map<String, String> controlledResources) {
        boolean retry = CancelAndRetry.awaitsRetry(snapshot.job());
        if (retry && !(snapshot.phase().isFinal() && jobPods.allStopped() && snapshot.group() == null)) {
            return false;
        }
        CancelAndRetry.retryRequest(snapshot.job().getMetadata())
                .ifPresent(request -> controlledResources.put(Keys.RETRY, request));
        return retry;
    }

    /** Returns the next request that has not been executed, and records it in {@code controlledResources}. */
    static Optional<RequestedAction> takeNext(JobSnapshot snapshot, Map<String, String> controlledResources) {
        boolean suspend = "true".equals(snapshot.annotation(Keys.SUSPEND));
        if (suspend != controlledResources.containsKey(SUSPEND)
                && !snapshot.phase().isFinal()) {
            controlledResources.compute(SUSPEND, (_, _) -> suspend ? "true" : null);
            return Optional.of(
                    suspend
                            ? new RequestedAction(Action.ABORT_JOB, "Suspended", "the annotation " + Keys.SUSPEND)
                            : new RequestedAction(
                                    Action.RESUME_JOB, "Resumed", "the removal of the annotation " + Keys.SUSPEND));
        }
        List<CommandFacts> done = executed(snapshot);
        return snapshot.commands().stream()
                .filter(command -> !done.contains(command))
                .findFirst()
                .map(command -> {
                    controlledResources.put(
                            COMMANDS,
                            Stream.concat(done.stream(), Stream.of(command))
                                    .map(each -> each.ref().uid())
                                    .collect(Collectors.joining(",")));
                    return new RequestedAction(
                            requireNonNullElse(command.action(), Action.SYNC_JOB), "CommandIssued", command.describe());
                });
    }

    /** The Commands that the stored status records as executed, and that can therefore be deleted. */
    public static List<CommandFacts> executed(JobSnapshot snapshot) {
        if (snapshot.commands().isEmpty()) {
            return List.of();
        }
        List<String> uids = List.of(snapshot.status()
                .controlledResources()
                .getOrDefault(COMMANDS, "")
                .split(",", -1));
        return snapshot.commands().stream()
                .filter(command -> uids.contains(command.ref().uid()))
                .toList();
    }
}
