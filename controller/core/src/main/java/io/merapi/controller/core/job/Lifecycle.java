package io.merapi.controller.core.job;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.PodPhase;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The state machine: the phase that a job moves to, given its orders, its policies and its pods. A restart alters the census. */
final class Lifecycle {
    private final JobView view;
    private final Blueprint blueprint;
    private final Census census;
    private final Instant now;
    private final Policies policies;
    private final Map<String, String> record;
    private final RunClock clock;
    private final List<Notice> notices = new ArrayList<>();
    private JobPhase phase;
    private @Nullable Cause cause;
    private int retryCount;
    private boolean restartsAll;

    private Lifecycle(JobView view, Census census, Instant now) {
        this.view = view;
        this.blueprint = view.blueprint();
        this.census = census;
        this.now = now;
        this.policies = new Policies(view, census, now);
        this.record = new LinkedHashMap<>(view.status().controlledResources());
        this.clock = new RunClock(record);
        this.phase = view.phase();
        this.retryCount = view.status().retryCount();
    }

    /** {@code lostPod} tells of a lost pod that the job has to wait for. */
    static Step next(JobView view, Census census, @Nullable Cause lostPod, Instant now) {
        return new Lifecycle(view, census, now).next(lostPod);
    }

    /** Whether a job in this phase should have its pods and its group. */
    static boolean active(JobPhase phase) {
        return switch (phase) {
            case PENDING, RUNNING, RESTARTING -> true;
            case COMPLETING, COMPLETED, ABORTING, ABORTED, TERMINATING, TERMINATED, FAILED -> false;
        };
    }

    static boolean suspended(JobPhase phase) {
        return phase == JobPhase.ABORTING || phase == JobPhase.ABORTED;
    }

    private Step next(@Nullable Cause lostPod) {
        boolean obeyed = Orders.take(view, record).filter(this::obey).isPresent();
        if (!obeyed && !active(phase)) {
            // What stopped a job remains its cause.
            enter(
                    phase,
                    StoredCause.of(view).orElse(Cause.of("Stopped", "the job was stopped with no cause recorded")));
        } else if (!obeyed && blueprint.runnable()) {
            run();
        }
        if (suspended(phase) && active(view.phase()) && blueprint.runnable()) {
            policies.defer();
            // What fails from here on does so because the job is stopped, and runs again with it.
            census.tasks().forEach(TaskCensus::stop);
        }
        if (!active(phase)) {
            census.tasks().forEach(TaskCensus::forgetEvictions);
        }
        // A job that has ended, or is suspended, waits for nothing.
        boolean heldUp = lostPod != null && cause != null && !phase.isFinal() && phase != JobPhase.ABORTED;
        StoredCause.keep(record, heldUp ? cause : null);
        keepTime();
        policies.settle(phase);
        policies.timers().record(record);
        census.tasks().forEach(task -> task.record(record));
        int version = view.status().version() + (restartsAll || (active(view.phase()) && !active(phase)) ? 1 : 0);
        Instant wakeAt = !active(phase) || !blueprint.runnable()
                ? null
                : Stream.concat(policies.wakeAt().stream(), deadline().stream())
                        .min(Comparator.naturalOrder())
                        .orElse(null);
        return new Step(
                phase,
                heldUp ? lostPod : cause,
                retryCount,
                version,
                census.tasks().stream().anyMatch(TaskCensus::marksMore),
                record,
                notices,
                wakeAt);
    }

    private boolean obey(Orders.Order order) {
        String message = order.source() + " asked for it";
        boolean effective = act(
                order.action(),
                Cause.of(order.reason(), message),
                true,
                () -> census.tasks().forEach(task -> task.restart(task.all())));
        notices.add(Notice.normal(
                "CommandIssued",
                order.source()
                        + (effective
                                ? " is carried out"
                                : " changes nothing in a job that is "
                                        + view.phase().wire())));
        return effective;
    }

    private void run() {
        var ending = new Ending(view, census);
        Optional<Ending.Verdict> verdict = ending.byMinSuccess();
        List<Reaction> reactions = verdict.isPresent() ? List.of() : policies.react();
        // A timer may yet restart what has finished.
        if (reactions.isEmpty() && policies.timers().next().isEmpty()) {
            verdict = verdict.or(() -> ending.byResults(new Dependencies(census)));
        }
        boolean overdue = deadline().filter(end -> !end.isAfter(now)).isPresent();
        if (verdict.isPresent()) {
            enter(verdict.get().phase(), verdict.get().cause());
        } else if (overdue && reactions.stream().noneMatch(reaction -> reaction.action() == Action.COMPLETE_JOB)) {
            enter(
                    JobPhase.FAILED,
                    Cause.trouble(
                            "DeadlineExceeded",
                            "the job ran for longer than its " + Keys.ACTIVE_DEADLINE + " of "
                                    + view.annotation(Keys.ACTIVE_DEADLINE)));
        } else if (!reactions.isEmpty()) {
            follow(reactions);
        } else if (phase == JobPhase.RESTARTING) {
            restarting();
        } else {
            boolean running = phase == JobPhase.PENDING ? census.started() >= blueprint.quorum() : !tooManyWaiting();
            phase = running ? JobPhase.RUNNING : JobPhase.PENDING;
        }
    }

    private void follow(List<Reaction> reactions) {
        Reaction first = reactions.getFirst();
        String message = first.incident().describe(view.ref().name()) + ", and the policy for that is "
                + first.action().wire();
        notices.add(Notice.normal("ExecuteAction", message));
        act(
                first.action(),
                Cause.of(first.incident().event().wire(), message),
                !reactions.stream().allMatch(this::followsDisruption),
                () -> {
                    for (TaskCensus task : census.tasks()) {
                        var indexes = new BitSet();
                        reactions.stream()
                                .map(reaction -> reaction.targets(task.task()))
                                .forEach(range -> indexes.set(range.from(), range.to()));
                        task.restart(indexes);
                    }
                });
    }

    /**
     * A disruption makes the pod's peers fail too, and often first. So any restart that takes a disrupted pod is put down to it, unless
     * its own cause is known. The restart forgets the disruption, which therefore pays for only one.
     */
    private boolean followsDisruption(Reaction reaction) {
        Incident incident = reaction.incident();
        boolean atFault = incident.isOfOnePod()
                && census.task(incident.task())
                        .filter(task -> task.isAtFault(incident.index()))
                        .isPresent();
        return !atFault
                && census.tasks().stream().anyMatch(task -> {
                    Reaction.Range range = reaction.targets(task.task());
                    return task.isDisrupted(range.from(), range.to());
                });
    }

    /** The table of phase and action. Says whether the action had an effect. */
    private boolean act(Action action, Cause why, boolean spendsRetry, Runnable restartPods) {
        if (!active(phase)) {
            boolean resumes = action == Action.RESUME_JOB && suspended(phase);
            if (resumes) {
                census.tasks().forEach(task -> task.restart(task.unfinished()));
                enter(JobPhase.RESTARTING, why);
            }
            return resumes;
        }
        switch (action) {
            case ABORT_JOB -> enter(JobPhase.ABORTING, why);
            case TERMINATE_JOB -> enter(JobPhase.TERMINATING, why);
            case COMPLETE_JOB -> enter(JobPhase.COMPLETING, why);
            case RESTART_JOB, RESTART_TASK, RESTART_POD, RESTART_PARTITION -> {
                // What else fails while the job is restarting is taken for part of the same mishap.
                boolean spends = spendsRetry && phase != JobPhase.RESTARTING;
                retryCount += spends ? 1 : 0;
                if (spends && retryCount >= blueprint.attempts()) {
                    giveUp(": " + why.message());
                } else {
                    restartPods.run();
                    restartsAll = action == Action.RESTART_JOB;
                    enter(JobPhase.RESTARTING, why);
                }
            }
            case RESUME_JOB, SYNC_JOB, ENQUEUE_JOB, SYNC_QUEUE, OPEN_QUEUE, CLOSE_QUEUE -> {
                return false;
            }
        }
        return true;
    }

    private void restarting() {
        int blocked = census.tasks().stream().mapToInt(TaskCensus::blocked).sum();
        if (retryCount >= blueprint.attempts()) {
            giveUp("");
        } else if (blueprint.replicas() - blocked >= blueprint.quorum()) {
            phase = census.started() >= blueprint.quorum() ? JobPhase.RUNNING : JobPhase.PENDING;
        } else {
            cause = StoredCause.of(view)
                    .orElse(Cause.of("WaitingForOldPods", "the pods that are restarted have not gone yet"));
        }
    }

    private void giveUp(String detail) {
        int attempts = blueprint.attempts();
        enter(
                JobPhase.FAILED,
                Cause.trouble(
                        "MaxRetryReached",
                        "the job has used "
                                + (attempts == 1 ? "its one attempt" : "all " + attempts + " of its attempts")
                                + detail));
    }

    /** A job that is being stopped has arrived once its pods have gone. */
    private void enter(JobPhase next, Cause why) {
        cause = why;
        phase = !census.drained()
                ? next
                : switch (next) {
                    case COMPLETING -> JobPhase.COMPLETED;
                    case ABORTING -> JobPhase.ABORTED;
                    case TERMINATING -> JobPhase.TERMINATED;
                    default -> next;
                };
    }

    /** A lost pod waits too, and for long if its replacement is refused or its group is queued again. */
    private boolean tooManyWaiting() {
        long vacant =
                census.tasks().stream().mapToLong(task -> task.vacant().count()).sum();
        return census.count(PodPhase.PENDING) + vacant > blueprint.replicas() - blueprint.quorum();
    }

    /** The first stage of a job with dependencies uses its room while the job is still Pending. */
    private void keepTime() {
        boolean staged =
                blueprint.tasks().stream().anyMatch(task -> !task.dependencies().isEmpty());
        if (suspended(phase)) {
            clock.pause(now);
        } else if (phase == JobPhase.RUNNING
                || (staged && phase == JobPhase.PENDING && census.count(PodPhase.RUNNING) > 0)) {
            clock.start(now);
        }
    }

    private Optional<Instant> deadline() {
        return JobAnnotations.activeDeadline(view.annotation(Keys.ACTIVE_DEADLINE))
                .flatMap(clock::reaches);
    }
}
