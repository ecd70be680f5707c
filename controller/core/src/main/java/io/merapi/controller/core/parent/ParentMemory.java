package io.merapi.controller.core.parent;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.Outcome;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The writes under way for one object that makes jobs. It is planned again only when the watches have shown them all, so a
 * plan never overlooks a job that the last one made. Not safe for concurrent use.
 */
public final class ParentMemory {
    private final Attempts<ParentAction> attempts = new Attempts<>();
    private List<Notice> standing = List.of();

    /** Returns the actions to send, and the part of what stands that is new. */
    public ParentPlan plan(HasMetadata parent, List<Job> jobs, Supplier<ParentPlan> planner, Instant now) {
        List.copyOf(attempts.underWay()).stream()
                .filter(action -> isShown(action, parent, jobs))
                .forEach(action -> attempts.close(action.key()));
        if (!attempts.underWay().isEmpty()) {
            return ParentPlan.of(List.of());
        }
        ParentPlan plan = planner.get();
        List<ParentAction> actions = plan.actions().stream()
                .filter(action -> attempts.allows(action, now))
                .toList();
        actions.forEach(attempts::begin);
        List<Notice> news = plan.standing().stream()
                .filter(notice -> !standing.contains(notice))
                .toList();
        standing = plan.standing();
        return new ParentPlan(
                actions,
                news,
                Stream.concat(Stream.ofNullable(plan.wakeAt()), attempts.nextRetry(now).stream())
                        .min(Comparator.naturalOrder())
                        .orElse(null));
    }

    private static boolean isShown(ParentAction action, HasMetadata parent, List<Job> jobs) {
        Stream<Child> children = jobs.stream().map(Child::new);
        return switch (action) {
            case ParentAction.CreateJob create ->
                children.anyMatch(child -> child.name().equals(create.name()));
            case ParentAction.DeleteJob delete ->
                children.noneMatch(child -> child.ref().equals(delete.job()) && !child.isGoing());
            case ParentAction.WriteStatus write ->
                !write.version().equals(parent.getMetadata().getResourceVersion());
        };
    }

    /** Returns the events to record. */
    public List<Notice> answered(ParentAction action, Outcome outcome, Instant now) {
        Optional<String> trouble = attempts.answered(action, outcome, now);
        return outcome.kind() == Outcome.Kind.ACCEPTED
                ? action.notices()
                : trouble.stream()
                        .map(words -> switch (action) {
                            case ParentAction.CreateJob create ->
                                Notice.warning("FailedCreate", "cannot create job " + create.name() + ": " + words);
                            case ParentAction.DeleteJob delete ->
                                Notice.warning(
                                        "FailedDelete",
                                        "cannot delete job " + delete.job().name() + ": " + words);
                            case ParentAction.WriteStatus _ ->
                                Notice.warning("FailedUpdate", "cannot write the status: " + words);
                        })
                        .toList();
    }

    /** See {@link Attempts#expire}. */
    public List<ParentAction> expire(Instant now) {
        return attempts.expire(now);
    }

    /** For when an edit may have removed the cause of the failures. */
    public void forgive() {
        attempts.forgive();
    }
}
