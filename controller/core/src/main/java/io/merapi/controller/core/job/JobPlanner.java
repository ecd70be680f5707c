package io.merapi.controller.core.job;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.batch.JobPhase;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.desired.DependentResources;
import io.merapi.controller.core.job.desired.DesiredPodGroup;
import io.merapi.controller.core.job.desired.LostPodPlanner;
import io.merapi.controller.core.job.desired.PodCreationLimiter;
import io.merapi.controller.core.job.desired.PodManifestFactories;
import io.merapi.controller.core.job.desired.QuotaDeadlockBreaker;
import io.merapi.controller.core.job.history.HistoryRecorder;
import io.merapi.controller.core.job.history.RecordedHistory;
import io.merapi.controller.core.job.lifecycle.JobStateMachine;
import io.merapi.controller.core.job.lifecycle.PhaseTransition;
import io.merapi.controller.core.job.lifecycle.SpecEdit;
import io.merapi.controller.core.job.lifecycle.UserCommands;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobAction.ConfirmJobExists;
import io.merapi.controller.core.job.plan.JobAction.CreatePod;
import io.merapi.controller.core.job.plan.JobAction.CreatePodGroup;
import io.merapi.controller.core.job.plan.JobAction.DeletePod;
import io.merapi.controller.core.job.plan.JobAction.DeletePodGroup;
import io.merapi.controller.core.job.plan.JobAction.MarkForwarded;
import io.merapi.controller.core.job.plan.JobAction.UpdatePodGroup;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.PodManifestFactory;
import io.merapi.controller.core.job.policy.PolicyTimers;
import io.merapi.controller.core.job.state.JobPhases;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import io.merapi.controller.core.job.status.DesiredJobStatus;
import io.merapi.controller.core.job.status.StatusReasonSelector;
import io.merapi.controller.core.write.Expectations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Plans the writes of one job. It sorts the pods ({@link JobPods}), finds the next phase ({@link JobStateMachine}),
 * plans deletions and creations, and then the status. The same snapshot and time give the same plan.
 */
public final class JobPlanner {
    /**
     * How many pods of a task are created before any reply has come. It is small in case the template is refused, yet
     * spares a small job a round trip. After a failure, only one pod is tried.
     */
    static final int FIRST_BATCH = 8;

    /** Each successful creation allows this many more pods of the task to be pending. */
    static final int BATCH_GROWTH = 64;

    static final int MAX_PENDING_WRITES = 4096;

    private static final Duration OWNER_RECHECK = Duration.ofSeconds(1);

    private final JobSnapshot snapshot;
    private final Instant now;
    private final JobPods jobPods;
    private final Expectations<JobAction> expectations;
    private final List<JobAction> actions = new ArrayList<>();

    private JobPlanner(JobSnapshot snapshot, Instant now) {
        this.snapshot = snapshot;
        this.now = now;
        this.jobPods = new JobPods(snapshot, now);
        this.expectations = snapshot.expectations();
    }

    public static JobPlan plan(JobSnapshot snapshot, Instant now) {
        return new JobPlanner(snapshot, now).plan();
    }

    private JobPlan plan() {
        QuotaDeadlockBreaker.releaseUnusablePods(snapshot, jobPods);
        var lost = new LostPodPlanner(
                snapshot.pods().values(),
                snapshot.cluster().nodes(),
                JobAnnotations.forceDeletesLostPods(snapshot.job()),
                now);
        var recorder = new HistoryRecorder(snapshot, jobPods, now);
        PhaseTransition transition =
                JobStateMachine.next(snapshot, jobPods, lost.problem().orElse(null), now);
        RecordedHistory recorded = recorder.record(transition);
        var dependencies = new TaskDependencies(jobPods);
        boolean wantsPods = JobPhases.isActive(transition.phase())
                && JobPhases.isActive(snapshot.phase())
                && snapshot.resolved().isRunnable();
        // Deletions follow the stored status, and not the new one. After a crash, pods deleted earlier than that would
        // look evicted.
        if (JobPhases.isActive(snapshot.phase())) {
            if (SpecEdit.isUnderWay(snapshot)) {
                deleteGroup();
            }
            delete(jobPods.toDelete().stream());
        } else {
            tearDown();
        }
        // Force-deletion waits for the status write, because afterwards only the status shows that the pod was lost.
        if (!transition.hasDecisionNotIn(snapshot.status())) {
            lost.deletions().forEach(this::addIfAllowed);
        }
        if (wantsPods) {
            createAndUpdate(
                    dependencies,
                    transition.phase() == JobPhase.RESTARTING
                            || snapshot.phase() == JobPhase.RESTARTING
                            || SpecEdit.isUnderWay(snapshot)
                            || transition.hasDecisionNotIn(snapshot.status()));
        }
        UserCommands.executed(snapshot).forEach(command -> addIfAllowed(new JobAction.DeleteCommand(command.ref())));
        StatusReason statusReason = transition.reason() != null
                ? transition.reason()
                : new StatusReasonSelector(
                                snapshot,
                                jobPods,
                                dependencies,
                                new PolicyTimers(transition.controlledResources()),
                                now)
                        .select(lost, recorded.stopping());
        var desiredStatus = new DesiredJobStatus(snapshot, jobPods, transition, recorded, statusReason, now);
        boolean statusStale = desiredStatus.differsFromStored();
        Instant requeueAt = Stream.of(
                        statusStale ? planStatus(desiredStatus) : Optional.<Instant>empty(),
                        deleteAfterTtl(),
                        lost.requeueAt(),
                        expectations.nextRetry(now),
                        snapshot.rejected().nextRetry(snapshot.cluster().schedulerNames(), now),
                        Optional.ofNullable(transition.requeueAt()).filter(now::isBefore))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder())
                .orElse(null);
        var cancelled = new ArrayList<>(unwantedCreations(wantsPods));
        if (!statusStale) {
            pendingRoutineStatus().ifPresent(cancelled::add);
        }
        return new JobPlan(List.copyOf(actions), List.copyOf(cancelled), statusStale, requeueAt);
    }

    /**
     * While {@code awaitingStatus} (during a restart or an edit, or while a decision is not stored yet), the PodGroup stays as it
     * is and no pod is created.
     */
    private void createAndUpdate(TaskDependencies dependencies, boolean awaitingStatus) {
        if (snapshot.isForwarded() && !"true".equals(snapshot.annotation(Keys.JOB_FORWARDING))) {
            addIfAllowed(new MarkForwarded());
        }
        var dependents = new DependentResources(snapshot);
        create(dependents.creations());
        dependents.updates().forEach(this::addIfAllowed);
        dependents.claimNamesUpdate().ifPresent(this::addIfAllowed);
        if (awaitingStatus) {
            return;
        }
        var desiredGroup = new DesiredPodGroup(snapshot, jobPods, dependencies);
        PodGroupStateFacts group = snapshot.group();
        if (group == null) {
            if (snapshot.queue() != null && dependents.isReady()) {
                create(List.of(new CreatePodGroup(desiredGroup.manifest())));
            }
            return;
        }
        desiredGroup.patchFor(group).ifPresent(patch -> addIfAllowed(new UpdatePodGroup(group.ref(), patch)));
        // After a scale-up, pods wait until the higher minMember is stored. Otherwise the scheduler could bind only
        // part of the larger gang.
        if (group.isEnqueued()
                && !group.waitsForQuota()
                && group.spec().minMember() >= desiredGroup.minMember()
                && dependents.isReady()) {
            create(nextPods(group, desiredGroup, dependencies));
        }
    }

    private List<JobAction> nextPods(
            PodGroupStateFacts group, DesiredPodGroup desiredGroup, TaskDependencies dependencies) {
        var pendingByBackoffKey = new HashMap<String, Integer>();
        expectations.pending().forEach(action -> pendingByBackoffKey.merge(action.backoffKey(), 1, Integer::sum));
        var pods = new ArrayList<JobAction>();
        List<TaskPods> tasks = jobPods.tasks().stream()
                .filter(task -> !dependencies.isWaiting(task))
                .toList();
        Map<TaskPods, Integer> allowedCreations =
                PodCreationLimiter.allowedCreations(snapshot, tasks, desiredGroup.minMember());
        for (TaskPods task : tasks) {
            String backoffKey = JobAction.taskBackoffKey(task.task().name());
            if (expectations.isBackingOff(backoffKey, now)) {
                continue;
            }
            int minBatch = expectations.retryAt(backoffKey).isPresent() ? 1 : FIRST_BATCH;
            long batch = Math.min(
                            allowedCreations.getOrDefault(task, 0),
                            Math.max(minBatch, (long) expectations.consecutiveSuccesses(backoffKey) * BATCH_GROWTH))
                    - pendingByBackoffKey.getOrDefault(backoffKey, 0);
            var factories =
                    new PodManifestFactories(snapshot, task.task(), group.ref().name());
            task.missing()
                    .filter(task::mayCreate)
                    .mapToObj(index -> factories.of(index).map(factory -> new CreatePod(factory, index)))
                    .flatMap(Optional::stream)
                    .filter(pod -> !snapshot.pods().containsKey(pod.name()) && expectations.allows(pod, now))
                    .filter(pod -> snapshot.rejectionBackoff(pod.name(), now).isEmpty())
                    .limit(Math.clamp(batch, 0, Math.max(0, remainingWrites() - pods.size())))
                    .forEach(pods::add);
        }
        return pods;
    }

    private void create(List<JobAction> creations) {
        if (snapshot.unconfirmedDeletion() == 0) {
            creations.forEach(this::addIfAllowed);
        } else if (creations.stream().anyMatch(creation -> expectations.allows(creation, now))) {
            addIfAllowed(new ConfirmJobExists(snapshot.unconfirmedDeletion()));
        }
    }

    private void tearDown() {
        delete(Stream.concat(jobPods.toDelete().stream(), jobPods.live().stream()));
        deleteGroup();
        // The Service and the NetworkPolicy are deleted last, because pods need their DNS names and their isolation for
        // as long as they run.
        if (jobPods.allStopped()) {
            new DependentResources(snapshot).deletions().forEach(this::addIfAllowed);
        }
    }

    private void deleteGroup() {
        PodGroupStateFacts group = snapshot.group();
        if (group != null && !group.terminating()) {
            addIfAllowed(new DeletePodGroup(group.ref()));
        }
    }

    /** Deletes a job whose time to live is over, or returns when to look again. */
    private Optional<Instant> deleteAfterTtl() {
        Integer seconds = snapshot.resolved().spec().ttlSecondsAfterFinished();
        if (seconds == null
                || CancelAndRetry.awaitsRetry(snapshot.job())
                || !snapshot.phase().isFinal()
                || snapshot.state().lastTransitionTime() == null) {
            return Optional.empty();
        }
        Instant end =
                WireValues.timeOrEpoch(snapshot.state().lastTransitionTime()).plusSeconds(seconds);
        if (end.isAfter(now)) {
            return Optional.of(end);
        }
        if (snapshot.cluster().awaitedByOwner().test(snapshot.job())) {
            return Optional.of(now.plus(OWNER_RECHECK));
        }
        addIfAllowed(new JobAction.DeleteJob(snapshot.job().getMetadata().getResourceVersion()));
        return Optional.empty();
    }

    private void delete(Stream<JobPodFacts> pods) {
        pods.sorted(Comparator.comparingInt(JobPodFacts::index).reversed().thenComparing(JobPodFacts::task))
                .map(DeletePod::new)
                .filter(deletion -> expectations.allows(deletion, now))
                .limit(remainingWrites())
                .forEach(actions::add);
    }

    private int remainingWrites() {
        return Math.max(0, MAX_PENDING_WRITES - expectations.pending().size() - actions.size());
    }

    /** Plans the status write if it is due, and otherwise returns when it will be. */
    private Optional<Instant> planStatus(DesiredJobStatus desiredStatus) {
        boolean creating = Stream.concat(actions.stream(), expectations.pending().stream())
                .anyMatch(action -> action instanceof CreatePod || action instanceof CreatePodGroup);
        Instant due = desiredStatus.writeDueAt(creating);
        if (due.isAfter(now)) {
            return Optional.of(due);
        }
        if (expectations.pending(JobAction.STATUS) instanceof JobAction.WriteStatus sent && !sent.routine()) {
            return Optional.empty();
        }
        JobAction.WriteStatus write = desiredStatus.write();
        // A routine status write may be queued behind a burst of urgent writes. This one replaces it there, which
        // neither delays this one nor costs a second request.
        if (pendingRoutineStatus().filter(waiting -> !waiting.equals(write)).isPresent()) {
            actions.add(write);
        } else {
            addIfAllowed(write);
        }
        return Optional.empty();
    }

    private Optional<JobAction> pendingRoutineStatus() {
        return Optional.ofNullable(expectations.pending(JobAction.STATUS))
                .filter(action -> action instanceof JobAction.WriteStatus write && write.routine());
    }

    /**
     * The queued pod creations to cancel: those that are not needed any more, and those of a task whose last creation
     * was refused.
     */
    private List<JobAction> unwantedCreations(boolean wantsPods) {
        return expectations.pending().stream()
                .filter(action -> action instanceof CreatePod(PodManifestFactory factory, int index)
                        && (!wantsPods
                                || jobPods.task(factory.task().name())
                                        .filter(task -> task.mayCreate(index))
                                        .isEmpty()
                                || expectations.isBackingOff(action.backoffKey(), now)))
                .toList();
    }

    private void addIfAllowed(JobAction action) {
        if (expectations.allows(action, now)) {
            actions.add(action);
        }
    }
}
