package io.merapi.controller.core.job;

import io.merapi.api.Keys;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.job.JobAction.ConfirmJob;
import io.merapi.controller.core.job.JobAction.CreateGroup;
import io.merapi.controller.core.job.JobAction.CreatePod;
import io.merapi.controller.core.job.JobAction.DeleteGroup;
import io.merapi.controller.core.job.JobAction.DeletePod;
import io.merapi.controller.core.job.JobAction.MarkForwarded;
import io.merapi.controller.core.job.JobAction.UpdateGroup;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Plans one job in a single pass over its pods. The same view and time give the same plan. */
public final class JobPlanner {
    /** Few, in case the template is refused, yet enough to spare a small job a round trip. After a failure, one pod goes alone. */
    static final int FIRST_BATCH = 8;

    /** Each success allows this many more. */
    static final int BATCH_GROWTH = 64;

    static final int MAX_UNDER_WAY = 4096;

    private final JobView view;
    private final Instant now;
    private final Census census;
    private final Attempts<JobAction> attempts;
    private final List<JobAction> actions = new ArrayList<>();

    private JobPlanner(JobView view, Instant now) {
        this.view = view;
        this.now = now;
        this.census = new Census(view);
        this.attempts = view.attempts();
    }

    public static JobPlan plan(JobView view, Instant now) {
        return new JobPlanner(view, now).plan();
    }

    private JobPlan plan() {
        Lifecycle.Step step = new Lifecycle(view, census).next();
        boolean building = Lifecycle.active(step.phase()) && view.blueprint().runnable();
        if (building) {
            build();
        } else if (!Lifecycle.active(view.phase())) {
            // Only once the end is stored: pods deleted before that would look lost after a restart.
            tearDown();
        }
        Cause cause = step.cause() != null ? step.cause() : new Circumstances(view, census).cause();
        var report = new StatusReport(view, census, step.phase(), cause, now);
        boolean behind = report.behind();
        Optional<Instant> statusDue = behind ? offerStatus(report) : Optional.empty();
        Instant wakeAt = Stream.concat(statusDue.stream(), attempts.nextRetry(now).stream())
                .min(Comparator.naturalOrder())
                .orElse(null);
        var withdrawn = new ArrayList<>(unwantedCreations(building));
        if (!behind) {
            routineStatusUnderWay().ifPresent(withdrawn::add);
        }
        return new JobPlan(List.copyOf(actions), List.copyOf(withdrawn), behind, wakeAt);
    }

    private void build() {
        if (view.forwarded()
                && !"true".equals(view.job().getMetadata().getAnnotations().get(Keys.JOB_FORWARDING))) {
            offer(new MarkForwarded());
        }
        delete(census.unwanted());
        var gang = new Gang(view, census);
        GroupFact group = view.group();
        if (group == null) {
            if (view.queue() != null) {
                create(List.of(new CreateGroup(gang.manifest())));
            }
            return;
        }
        gang.patchFor(group).ifPresent(patch -> offer(new UpdateGroup(group.ref(), patch)));
        // A raised minimum goes first, or the scheduler could bind part of the larger gang.
        if (group.admitted() && group.spec().minMember() >= gang.minMember()) {
            create(nextPods(group));
        }
    }

    private List<JobAction> nextPods(GroupFact group) {
        var underWay = new HashMap<String, Integer>();
        attempts.underWay().forEach(action -> underWay.merge(action.subject(), 1, Integer::sum));
        var pods = new ArrayList<JobAction>();
        for (TaskCensus task : census.tasks()) {
            String subject = JobAction.taskSubject(task.task().name());
            if (attempts.backingOff(subject, now)) {
                continue;
            }
            int least = attempts.retryAt(subject).isPresent() ? 1 : FIRST_BATCH;
            long batch =
                    Math.max(least, (long) attempts.streak(subject) * BATCH_GROWTH) - underWay.getOrDefault(subject, 0);
            var mould = new PodMould(view.job(), task.task(), group.ref().name(), view.forwarded());
            task.missing()
                    .mapToObj(index -> new CreatePod(mould, index))
                    .filter(pod -> !view.pods().containsKey(pod.name()) && attempts.allows(pod, now))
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
        delete(census.live());
        GroupFact group = view.group();
        if (group != null && !group.terminating()) {
            offer(new DeleteGroup(group.ref()));
        }
    }

    private void delete(List<PodFact> pods) {
        pods.stream()
                .sorted(Comparator.comparingInt(PodFact::index).reversed().thenComparing(PodFact::task))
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
                                || !census.hasSlot(mould.task().name(), index)
                                || attempts.backingOff(action.subject(), now)))
                .toList();
    }

    private void offer(JobAction action) {
        if (attempts.allows(action, now)) {
            actions.add(action);
        }
    }
}
