package io.merapi.controller.core.job;

import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobPhase;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.job.JobAction.ConfirmJob;
import io.merapi.controller.core.job.JobAction.CreateGroup;
import io.merapi.controller.core.job.JobAction.CreatePod;
import io.merapi.controller.core.job.JobAction.DeleteGroup;
import io.merapi.controller.core.job.JobAction.DeletePod;
import io.merapi.controller.core.job.JobAction.MarkForwarded;
import io.merapi.controller.core.job.JobAction.UpdateGroup;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans one job in a single pass over its pods. The same view and time give the same plan. */
public final class JobPlanner {
    /** Few, in case the template is refused, yet enough to spare a small job a round trip. After a failure, one pod goes alone. */
    static final int FIRST_BATCH = 8;

    /** Each success allows this many more. */
    static final int BATCH_GROWTH = 64;

    static final int MAX_UNDER_WAY = 4096;

    private static final Duration PARENT_CHECK = Duration.ofSeconds(1);

    private final JobView view;
    private final Instant now;
    private final Census census;
    private final Attempts<JobAction> attempts;
    private final List<JobAction> actions = new ArrayList<>();

    private JobPlanner(JobView view, Instant now) {
        this.view = view;
        this.now = now;
        this.census = new Census(view, now);
        this.attempts = view.attempts();
    }

    public static JobPlan plan(JobView view, Instant now) {
        return new JobPlanner(view, now).plan();
    }

    private JobPlan plan() {
        QuotaShortage.giveBack(view, census);
        var lost = new LostPodPlanner(
                view.pods().values(),
                view.surroundings().nodes(),
                JobAnnotations.forceDeletesLostPods(view.job()),
                now);
        Step step = Lifecycle.next(view, census, lost.trouble().orElse(null), now);
        var dependencies = new Dependencies(census);
        boolean building = Lifecycle.active(step.phase())
                && Lifecycle.active(view.phase())
                && view.blueprint().runnable();
        // Pods are deleted only for what is stored, or they would look lost after a crash.
        if (Lifecycle.active(view.phase())) {
            delete(census.condemned().stream());
        } else {
            tearDown();
        }
        // Once a pod has gone, nothing but the status says that it was lost.
        if (!step.decidesMoreThan(view.status())) {
            lost.deletions().forEach(this::offer);
        }
        if (building) {
            build(
                    dependencies,
                    step.phase() == JobPhase.RESTARTING
                            || view.phase() == JobPhase.RESTARTING
                            || step.decidesMoreThan(view.status()));
        }
        Orders.carriedOut(view).forEach(command -> offer(new JobAction.DeleteCommand(command.ref())));
        Cause cause = step.cause() != null
                ? step.cause()
                : new Circumstances(view, census, dependencies, new Timers(step.record()), now).cause(lost);
        var report = new StatusReport(view, census, step, cause, now);
        boolean behind = report.behind();
        Instant wakeAt = Stream.of(
                        behind ? offerStatus(report) : Optional.<Instant>empty(),
                        expire(),
                        lost.wakeAt(),
                        attempts.nextRetry(now),
                        view.rejected().nextRetry(view.surroundings().schedulerNames(), now),
                        Optional.ofNullable(step.wakeAt()).filter(now::isBefore))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder())
                .orElse(null);
        var withdrawn = new ArrayList<>(unwantedCreations(building));
        if (!behind) {
            routineStatusUnderWay().ifPresent(withdrawn::add);
        }
        return new JobPlan(List.copyOf(actions), List.copyOf(withdrawn), behind, wakeAt);
    }

    /** While {@code deciding}, nothing changes for the scheduler and no pod is created. */
    private void build(Dependencies dependencies, boolean deciding) {
        if (view.forwarded() && !"true".equals(view.annotation(Keys.JOB_FORWARDING))) {
            offer(new MarkForwarded());
        }
        var equipment = new Equipment(view);
        create(equipment.creations());
        equipment.updates().forEach(this::offer);
        equipment.naming().ifPresent(this::offer);
        if (deciding) {
            return;
        }
        var gang = new Gang(view, census, dependencies);
        GroupFact group = view.group();
        if (group == null) {
            if (view.queue() != null && equipment.isReady()) {
                create(List.of(new CreateGroup(gang.manifest())));
            }
            return;
        }
        gang.patchFor(group).ifPresent(patch -> offer(new UpdateGroup(group.ref(), patch)));
        // A raised minimum goes first, or the scheduler could bind part of the larger gang.
        if (group.admitted()
                && !group.waitsForQuota()
                && group.spec().minMember() >= gang.minMember()
                && equipment.isReady()) {
            create(nextPods(group, gang, dependencies));
        }
    }

    private List<JobAction> nextPods(GroupFact group, Gang gang, Dependencies dependencies) {
        var underWay = new HashMap<String, Integer>();
        attempts.underWay().forEach(action -> underWay.merge(action.subject(), 1, Integer::sum));
        var pods = new ArrayList<JobAction>();
        List<TaskCensus> tasks = census.tasks().stream()
                .filter(task -> !dependencies.holdsBack(task))
                .toList();
        Map<TaskCensus, Integer> allowances = CreationOrder.allowances(view, tasks, gang.minMember());
        for (TaskCensus task : tasks) {
            String subject = JobAction.taskSubject(task.task().name());
            if (attempts.backingOff(subject, now)) {
                continue;
            }
            int least = attempts.retryAt(subject).isPresent() ? 1 : FIRST_BATCH;
            long batch = Math.min(
                            allowances.getOrDefault(task, 0),
                            Math.max(least, (long) attempts.streak(subject) * BATCH_GROWTH))
                    - underWay.getOrDefault(subject, 0);
            var moulds = new Moulds(view, task.task(), group.ref().name());
            task.missing()
                    .filter(task::mayCreate)
                    .mapToObj(index -> moulds.of(index).map(mould -> new CreatePod(mould, index)))
                    .flatMap(Optional::stream)
                    .filter(pod -> !view.pods().containsKey(pod.name()) && attempts.allows(pod, now))
                    .filter(pod -> view.rejectionBackoff(pod.name(), now).isEmpty())
                    .limit(Math.clamp(batch, 0, Math.max(0, room() - pods.size())))
                    .forEach(pods::add);
        }
        return pods;
    }

    private void create(List<JobAction> creations) {
        if (view.unconfirmedLoss() == 0) {
            creations.forEach(this::offer);
        } else if (creations.stream().anyMatch(creation -> attempts.allows(creation, now))) {
            offer(new ConfirmJob(view.unconfirmedLoss()));
        }
    }

    private void tearDown() {
        delete(Stream.concat(census.condemned().stream(), census.live().stream()));
        GroupFact group = view.group();
        if (group != null && !group.terminating()) {
            offer(new DeleteGroup(group.ref()));
        }
        // Pods keep their names and their network policy for as long as they run.
        if (census.drained()) {
            new Equipment(view).deletions().forEach(this::offer);
        }
    }

    /** Deletes a job whose time to live is over, or returns when to look again. */
    private Optional<Instant> expire() {
        Integer seconds = view.blueprint().spec().ttlSecondsAfterFinished();
        if (seconds == null || !view.phase().isFinal() || view.state().lastTransitionTime() == null) {
            return Optional.empty();
        }
        Instant end = Wire.instant(view.state().lastTransitionTime()).plusSeconds(seconds);
        if (end.isAfter(now)) {
            return Optional.of(end);
        }
        if (view.surroundings().awaited().test(view.job())) {
            return Optional.of(now.plus(PARENT_CHECK));
        }
        offer(new JobAction.DeleteJob(view.job().getMetadata().getResourceVersion()));
        return Optional.empty();
    }

    private void delete(Stream<PodFact> pods) {
        pods.sorted(Comparator.comparingInt(PodFact::index).reversed().thenComparing(PodFact::task))
                .map(DeletePod::new)
                .filter(deletion -> attempts.allows(deletion, now))
                .limit(room())
                .forEach(actions::add);
    }

    private int room() {
        return Math.max(0, MAX_UNDER_WAY - attempts.underWay().size() - actions.size());
    }

    /** Returns when the status is due, if that is not yet. */
    private Optional<Instant> offerStatus(StatusReport report) {
        boolean creating = Stream.concat(actions.stream(), attempts.underWay().stream())
                .anyMatch(action -> action instanceof CreatePod || action instanceof CreateGroup);
        Instant due = report.due(creating);
        if (due.isAfter(now)) {
            return Optional.of(due);
        }
        if (attempts.underWay(JobAction.STATUS) instanceof JobAction.WriteStatus sent && !sent.routine()) {
            return Optional.empty();
        }
        JobAction.WriteStatus write = report.write();
        // One that waits for a rush to pass must neither hold up this one nor cost a write of its own.
        if (routineStatusUnderWay().filter(waiting -> !waiting.equals(write)).isPresent()) {
            actions.add(write);
        } else {
            offer(write);
        }
        return Optional.empty();
    }

    private Optional<JobAction> routineStatusUnderWay() {
        return Optional.ofNullable(attempts.underWay(JobAction.STATUS))
                .filter(action -> action instanceof JobAction.WriteStatus write && write.routine());
    }

    /** Pods still waiting to be sent that are no longer wanted, or would only be refused like the last. */
    private List<JobAction> unwantedCreations(boolean building) {
        return attempts.underWay().stream()
                .filter(action -> action instanceof CreatePod(PodMould mould, int index)
                        && (!building
                                || census.task(mould.task().name())
                                        .filter(task -> task.mayCreate(index))
                                        .isEmpty()
                                || attempts.backingOff(action.subject(), now)))
                .toList();
    }

    private void offer(JobAction action) {
        if (attempts.allows(action, now)) {
            actions.add(action);
        }
    }
}
