package io.merapi.controller.core.job;

import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.desired.LostPodPlanner;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The cached pods, PodGroups, dependent resources and Commands of one job name, and the entry point for planning that
 * job. The objects may belong to an earlier job of the same name; each has its job's UID. Not thread-safe.
 */
public final class JobCache {
    /** While a job's pods are being created, only every 16th new pod triggers a plan. */
    private static final int NEW_PODS_PER_PLAN = 16;

    private final Map<String, JobPodFacts> pods = new HashMap<>();
    private final Map<String, PodGroupStateFacts> groups = new HashMap<>();
    private final Map<String, DependentResourceFacts> dependents = new HashMap<>();
    private List<CommandFacts> commands = List.of();

    /** Null before the first plan, and after the job is deleted. */
    private @Nullable JobReconcileState current;

    /**
     * Whether the last job of this name opted in to force-deleting lost pods. It is kept after the job's deletion, as
     * its pods may be.
     */
    private boolean forceDeletesLostPods;

    /** Plans the job, and records the plan's actions as pending. */
    public JobPlan plan(Job job, JobSnapshot.ClusterLookups cluster, Instant now) {
        JobReconcileState state = stateOf(job.getMetadata().getUid());
        if (state == null) {
            state = new JobReconcileState(job);
            current = state;
            pods.values().stream()
                    .filter(pod -> pod.jobUid().equals(job.getMetadata().getUid()))
                    .forEach(state.rejectedPods::observe);
        }
        state.observe(job);
        forceDeletesLostPods = JobAnnotations.forceDeletesLostPods(job);
        JobPlan plan =
                JobPlanner.plan(state.snapshot(job, pods, groupOf(state.uid), dependents, commands, cluster), now);
        state.expect(plan, now);
        return plan;
    }

    /**
     * For a job that is deleted or being deleted, whose lost pods would otherwise stay for ever. Nothing is recorded as
     * pending.
     */
    public List<JobAction.ForceDeletePod> planWithoutJob(JobSnapshot.ClusterLookups cluster, Instant now) {
        return new LostPodPlanner(pods.values(), cluster.nodes(), forceDeletesLostPods, now).deletions();
    }

    /**
     * Accepts any PodGroup that the job owns, since old versions of Volcano named it after the job alone, without the
     * UID.
     */
    private @Nullable PodGroupStateFacts groupOf(String jobUid) {
        return groups.values().stream()
                .filter(group -> group.job() != null && group.job().uid().equals(jobUid))
                .max(Comparator.comparing(group -> group.ref().name()))
                .orElse(null);
    }

    /** Returns whether the job should be planned again. */
    public boolean podChanged(JobPodFacts pod) {
        JobPodFacts before = pods.put(pod.name(), pod);
        if (before != null && !Objects.equals(before.termination(), pod.termination())) {
            clearForceDeletion(before);
        }
        JobReconcileState owner = stateOf(pod.jobUid());
        // A pod that has only been bound to a node needs no new plan.
        boolean same = before != null && (pod.equals(before) || pod.equals(before.asBound()));
        if (owner == null || same) {
            return !same;
        }
        owner.rejectedPods.observe(pod);
        if (before != null
                && before.hasResult()
                && !pod.hasResult()
                && before.jobUid().equals(owner.uid)) {
            owner.deletedPods.keepResult(before);
        }
        boolean expected = owner.expectations.clear(JobAction.podKey(pod.name()));
        return !(expected && before == null && pod.phase() == PodPhase.PENDING)
                || owner.expectations.pending().size() % NEW_PODS_PER_PLAN == 0
                // The last pending pod triggers a plan too, because the next step of PodCreationLimiter waits for it.
                || owner.expectations.pending().stream().noneMatch(JobAction.CreatePod.class::isInstance);
    }

    public void podDeleted(String name) {
        JobPodFacts last = pods.remove(name);
        if (last == null) {
            return;
        }
        clearForceDeletion(last);
        JobReconcileState owner = stateOf(last.jobUid());
        if (owner != null) {
            owner.expectations.clear(JobAction.podKey(name));
            owner.countDeletion();
            owner.deletedPods.podDeleted(last);
        }
    }

    /**
     * The pod's job UID is not checked, because a job also force-deletes the lost pods of an earlier job of its name.
     */
    private void clearForceDeletion(JobPodFacts pod) {
        if (pod.termination() != null) {
            clearExpectation(JobAction.ForceDeletePod.key(pod.uid()));
        }
    }

    public void groupChanged(PodGroupStateFacts group) {
        PodGroupStateFacts before = groups.put(group.ref().uid(), group);
        JobReconcileState owner =
                group.job() == null ? null : stateOf(group.job().uid());
        if (owner != null) {
            if (before != null && before.waitsForQuota() != group.waitsForQuota()) {
                // The scheduler's report on the ResourceQuota is more recent than the refused pod creations.
                owner.expectations.resetBackoff();
            }
            owner.expectations.clear(JobAction.POD_GROUP);
        }
    }

    public void groupDeleted(PodGroupStateFacts group) {
        groups.remove(group.ref().uid());
        JobReconcileState owner =
                group.job() == null ? null : stateOf(group.job().uid());
        if (owner != null) {
            owner.expectations.clear(JobAction.POD_GROUP);
            owner.countDeletion();
        }
    }

    public void dependentChanged(DependentResourceFacts dependent) {
        dependents.put(dependent.key(), dependent);
        clearExpectation(dependent.key());
    }

    public void dependentDeleted(DependentResourceFacts dependent) {
        dependents.remove(dependent.key());
        clearExpectation(dependent.key());
        JobReconcileState owner = stateOf(dependent.job().uid());
        if (owner != null) {
            owner.countDeletion();
        }
    }

    /** For a PersistentVolumeClaim that was created or deleted. Returns whether the job mounts it. */
    public boolean claimChanged(String name, boolean deleted) {
        if (current == null || !current.resolved().claims().contains(name)) {
            return false;
        }
        current.expectations.clear(DependentResource.Kind.CLAIM.key(name));
        if (deleted) {
            current.countDeletion();
        }
        return true;
    }

    /** Takes all the Commands that name the job, oldest first. */
    public void commandsChanged(List<CommandFacts> all) {
        for (CommandFacts before : commands) {
            if (!all.contains(before)) {
                clearExpectation(new JobAction.DeleteCommand(before.ref()).key());
            }
        }
        commands = all;
    }

    /** Returns whether the job is in that queue. If so, its refused writes are retried without their back-off. */
    public boolean queueChanged(String queue) {
        if (current == null || !current.resolved().spec().queueOrDefault().equals(queue)) {
            return false;
        }
        current.expectations.resetBackoff();
        return true;
    }

    /**
     * Returns whether the scheduler chooses a GPU kind for any task. If so, the job's refused writes are retried
     * without their back-off.
     */
    public boolean gpuKindChanged() {
        if (current == null || current.resolved().tasks().stream().allMatch(task -> task.gpu() == null)) {
            return false;
        }
        current.expectations.resetBackoff();
        return true;
    }

    /** Forgets a job that is deleted or being deleted, and returns its pending actions, which should be cancelled. */
    public List<JobAction> jobDeleted(String uid) {
        JobReconcileState deleted = stateOf(uid);
        if (deleted == null) {
            return List.of();
        }
        current = null;
        return List.copyOf(deleted.expectations.pending());
    }

    /** See {@link Expectations#onReply}. */
    public Optional<String> onReply(String jobUid, JobAction action, WriteOutcome outcome, Instant now) {
        JobReconcileState owner = stateOf(jobUid);
        return owner == null ? Optional.empty() : owner.onReply(action, outcome, now);
    }

    /**
     * Whether this accepted action calls for a new plan at once, without a watch event. That is so for a confirmation,
     * and for a large task's first pod, which allows a larger batch.
     */
    public boolean isUnblockedBy(JobAction action) {
        return action instanceof JobAction.ConfirmJobExists
                || (action instanceof JobAction.CreatePod pod
                        && pod.factory().task().replicas() > JobPlanner.FIRST_BATCH
                        && current != null
                        && current.expectations.consecutiveSuccesses(action.backoffKey()) == 1);
    }

    /** For an action that was dropped before it was sent. */
    public void onCancelled(JobAction action) {
        clearExpectation(action.key());
    }

    /** See {@link Expectations#expire}. */
    public List<JobAction> expire(Instant now) {
        return current == null ? List.of() : current.expectations.expire(now);
    }

    /** The UID of the job that was last planned, or empty if that has been deleted. */
    public Optional<String> jobUid() {
        return current == null ? Optional.empty() : Optional.of(current.uid);
    }

    public int podCount() {
        return pods.size();
    }

    public boolean isEmpty() {
        return current == null && pods.isEmpty() && groups.isEmpty() && dependents.isEmpty() && commands.isEmpty();
    }

    private void clearExpectation(String key) {
        if (current != null) {
            current.expectations.clear(key);
        }
    }

    private @Nullable JobReconcileState stateOf(String uid) {
        return current != null && current.uid.equals(uid) ? current : null;
    }
}
