package io.merapi.controller.core.job;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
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
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.RejectedPodBackoff;
import io.merapi.controller.core.job.state.TaskPods;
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
 * What the watches and replies have told of one job name. Pods and groups carry their job's UID, and all else is dropped when
 * that changes, so a job never inherits from an earlier one of its name. Not safe for concurrent use.
 */
public final class JobCache {
    /** While pods are being created, one in this many arrivals is worth a new plan. */
    private static final int ARRIVALS_PER_PLAN = 16;

    private final Map<String, JobPodFacts> pods = new HashMap<>();
    private final Map<String, PodGroupStateFacts> groups = new HashMap<>();
    private final Map<String, DependentResourceFacts> dependents = new HashMap<>();
    private List<CommandFacts> commands = List.of();
    private @Nullable Incarnation current;
    /** Whether the job last planned allows any lost pod to be force-deleted. It outlasts the job, as its pods may. */
    private boolean forceDeletesLostPods;

    private static final class Incarnation {
        final String uid;
        final Expectations<JobAction> attempts = new Expectations<>();
        final Map<String, JobPodFacts> departed = new HashMap<>();
        final RejectedPodBackoff rejected = new RejectedPodBackoff();
        ResolvedJobSpec blueprint;

        @Nullable
        Long generation;

        long losses;
        long confirmedLosses;

        /** The job's resourceVersion at the last plan, and what that was when a pod last went. */
        String version = "";

        String versionAtLoss = "";

        @Nullable
        Instant statusBehindSince;

        Instant statusSentAt = Instant.EPOCH;

        Incarnation(Job job) {
            this.uid = job.getMetadata().getUid();
            this.generation = job.getMetadata().getGeneration();
            this.blueprint = ResolvedJobSpec.of(job);
        }
    }

    /** Plans, and takes the plan's actions as under way. */
    public JobPlan plan(Job job, JobSnapshot.ClusterLookups cluster, Instant now) {
        Incarnation known = observe(job);
        forceDeletesLostPods = JobAnnotations.forceDeletesLostPods(job);
        forgetRemoved(known, job);
        JobPlan plan = JobPlanner.plan(
                new JobSnapshot(
                        job,
                        known.blueprint,
                        pods,
                        known.departed.values(),
                        groupOf(known.uid),
                        dependents,
                        commands.stream()
                                .filter(command -> command.isFor(known.uid))
                                .toList(),
                        cluster,
                        known.attempts,
                        known.rejected,
                        known.losses == known.confirmedLosses ? 0 : known.losses,
                        known.statusBehindSince,
                        known.statusSentAt),
                now);
        if (!plan.statusStale()) {
            forgetRecorded(known);
            known.statusBehindSince = null;
        } else if (known.statusBehindSince == null) {
            known.statusBehindSince = now;
        }
        for (JobAction action : plan.actions()) {
            known.attempts.expect(action);
            if (action instanceof JobAction.WriteStatus) {
                known.statusSentAt = now;
                known.statusBehindSince = null;
            }
        }
        return plan;
    }

    /** For a job that is deleted or being deleted, whose lost pods would otherwise stay for ever. Nothing is taken as under way. */
    public List<JobAction.ForceDeletePod> planWithoutJob(JobSnapshot.ClusterLookups cluster, Instant now) {
        return new LostPodPlanner(pods.values(), cluster.nodes(), forceDeletesLostPods, now).deletions();
    }

    private Incarnation observe(Job job) {
        ObjectMeta metadata = job.getMetadata();
        if (current == null || !current.uid.equals(metadata.getUid())) {
            current = new Incarnation(job);
            pods.values().stream()
                    .filter(pod -> pod.jobUid().equals(metadata.getUid()))
                    .forEach(current.rejected::observe);
        } else if (!Objects.equals(current.generation, metadata.getGeneration())) {
            current.generation = metadata.getGeneration();
            current.blueprint = ResolvedJobSpec.of(job);
            current.attempts.resetBackoff();
            current.attempts.clear(JobAction.CLAIM_NAMES);
        }
        current.version = metadata.getResourceVersion();
        if (current.attempts.pending(JobAction.EXPIRY) instanceof JobAction.DeleteJob(String version)
                && !version.equals(metadata.getResourceVersion())) {
            current.attempts.clear(JobAction.EXPIRY);
        }
        if (current.attempts.pending(JobAction.STATUS) instanceof JobAction.WriteStatus write
                && !write.version().equals(metadata.getResourceVersion())) {
            current.attempts.clear(JobAction.STATUS);
        }
        if ("true".equals(metadata.getAnnotations().get(Keys.JOB_FORWARDING))) {
            current.attempts.clear(JobAction.FORWARDING);
        }
        return current;
    }

    /** Until the job's version moves on, a write that was planned while a victim still ran may land, and lift its mark. */
    private static void forgetRecorded(Incarnation known) {
        boolean settled = !known.version.equals(known.versionAtLoss);
        known.departed.values().removeIf(pod -> settled || !pod.disrupted());
    }

    /** Once the mark on its index is lifted, a pod that we removed would pass for one that was lost. */
    private static void forgetRemoved(Incarnation known, Job job) {
        if (!known.departed.isEmpty() && job.getStatus() != null) {
            for (ResolvedJobSpec.ResolvedTask task : known.blueprint.tasks()) {
                var jobPods = new TaskPods(task, job.getStatus().controlledResources(), 0, false);
                known.departed
                        .values()
                        .removeIf(pod -> pod.task().equals(task.name()) && jobPods.isMarkedForRemoval(pod.index()));
            }
        }
    }

    /** Any group that the job controls will do, such as one under the bare job name from an old Volcano. */
    private @Nullable PodGroupStateFacts groupOf(String jobUid) {
        return groups.values().stream()
                .filter(group -> group.job() != null && group.job().uid().equals(jobUid))
                .max(Comparator.comparing(group -> group.ref().name()))
                .orElse(null);
    }

    /** Says whether the news is worth a new plan. */
    public boolean podChanged(JobPodFacts pod) {
        JobPodFacts before = pods.put(pod.name(), pod);
        if (before != null && !Objects.equals(before.termination(), pod.termination())) {
            closeForceDeletion(before);
        }
        Incarnation owner = incarnation(pod.jobUid());
        // A bind alone is not worth a plan.
        boolean same = before != null && (pod.equals(before) || pod.equals(before.asBound()));
        if (owner == null || same) {
            return !same;
        }
        owner.rejected.observe(pod);
        if (before != null
                && before.hasResult()
                && !pod.hasResult()
                && before.jobUid().equals(owner.uid)) {
            owner.departed.put(before.name(), before);
        }
        boolean expected = owner.attempts.clear(JobAction.podKey(pod.name()));
        return !(expected && before == null && pod.phase() == PodPhase.PENDING)
                || owner.attempts.pending().size() % ARRIVALS_PER_PLAN == 0
                // Extra pods wait for the last pod of the minimum.
                || owner.attempts.pending().stream().noneMatch(JobAction.CreatePod.class::isInstance);
    }

    public void podDeleted(String name) {
        JobPodFacts last = pods.remove(name);
        if (last != null) {
            closeForceDeletion(last);
        }
        Incarnation owner = last == null ? null : incarnation(last.jobUid());
        if (last != null && owner != null) {
            owner.attempts.clear(JobAction.podKey(name));
            owner.losses++;
            owner.versionAtLoss = owner.version;
            if (last.hasResult() || last.disrupted() || !last.outOfSync()) {
                owner.departed.merge(name, last, JobCache::moreTelling);
            }
        }
    }

    /** A result stands. A pod that a disruption stopped is replaced, though, and its replacement may have a result. */
    private static JobPodFacts moreTelling(JobPodFacts earlier, JobPodFacts later) {
        return earlier.hasResult() && (!earlier.disrupted() || earlier.uid().equals(later.uid())) ? earlier : later;
    }

    /** The pod may be one of an earlier job of this name. */
    private void closeForceDeletion(JobPodFacts pod) {
        if (current != null && pod.termination() != null) {
            current.attempts.clear(JobAction.ForceDeletePod.key(pod.uid()));
        }
    }

    public void groupChanged(PodGroupStateFacts group) {
        PodGroupStateFacts before = groups.put(group.ref().uid(), group);
        Incarnation owner = group.job() == null ? null : incarnation(group.job().uid());
        if (owner != null) {
            if (before != null && before.waitsForQuota() != group.waitsForQuota()) {
                // The scheduler's word on the quota is newer than the refusals.
                owner.attempts.resetBackoff();
            }
            owner.attempts.clear(JobAction.POD_GROUP);
        }
    }

    public void groupDeleted(PodGroupStateFacts group) {
        groups.remove(group.ref().uid());
        Incarnation owner = group.job() == null ? null : incarnation(group.job().uid());
        if (owner != null) {
            owner.attempts.clear(JobAction.POD_GROUP);
            owner.losses++;
        }
    }

    public void dependentChanged(DependentResourceFacts dependent) {
        dependents.put(dependent.key(), dependent);
        if (current != null) {
            current.attempts.clear(dependent.key());
        }
    }

    public void dependentDeleted(DependentResourceFacts dependent) {
        dependents.remove(dependent.key());
        if (current != null) {
            current.attempts.clear(dependent.key());
            current.losses += current.uid.equals(dependent.job().uid()) ? 1 : 0;
        }
    }

    /** Says whether the job has to do with that claim, which has come or gone. */
    public boolean claimChanged(String name, boolean gone) {
        if (current == null || !current.blueprint.claims().contains(name)) {
            return false;
        }
        current.attempts.clear(DependentResource.Kind.CLAIM.key(name));
        current.losses += gone ? 1 : 0;
        return true;
    }

    /** All the Commands that name the job, oldest first. */
    public void commandsChanged(List<CommandFacts> all) {
        for (CommandFacts before : commands) {
            if (current != null && !all.contains(before)) {
                current.attempts.clear(new JobAction.DeleteCommand(before.ref()).key());
            }
        }
        commands = all;
    }

    /** Says whether the job is in that queue. If so, what was refused may now be accepted. */
    public boolean queueChanged(String queue) {
        if (current == null || !current.blueprint.spec().queueOrDefault().equals(queue)) {
            return false;
        }
        current.attempts.resetBackoff();
        return true;
    }

    /** Says whether the job has a task that may get any kind of GPU. If so, what was refused may now be accepted. */
    public boolean gpuKindChanged() {
        if (current == null || current.blueprint.tasks().stream().allMatch(task -> task.gpu() == null)) {
            return false;
        }
        current.attempts.resetBackoff();
        return true;
    }

    /** Forgets a job that is deleted or being deleted, and returns the actions to withdraw. */
    public List<JobAction> jobDeleted(String uid) {
        Incarnation gone = incarnation(uid);
        if (gone == null) {
            return List.of();
        }
        current = null;
        return List.copyOf(gone.attempts.pending());
    }

    /** See {@link Expectations#onReply}. */
    public Optional<String> onReply(String jobUid, JobAction action, WriteOutcome writeOutcome, Instant now) {
        Incarnation owner = incarnation(jobUid);
        if (owner == null) {
            return Optional.empty();
        }
        Optional<String> failure = owner.attempts.onReply(action, writeOutcome, now);
        if (action instanceof JobAction.ConfirmJobExists(long loss)
                && writeOutcome.kind() == WriteOutcome.Kind.ACCEPTED) {
            owner.confirmedLosses = loss;
            owner.attempts.clear(action.key());
        }
        return failure;
    }

    /** Whether an accepted action lets the job go on before any watch shows it. */
    public boolean isUnblockedBy(JobAction action) {
        return action instanceof JobAction.ConfirmJobExists
                || (action instanceof JobAction.CreatePod pod
                        && pod.factory().task().replicas() > JobPlanner.FIRST_BATCH
                        && current != null
                        && current.attempts.consecutiveSuccesses(action.backoffKey()) == 1);
    }

    public void onCancelled(JobAction action) {
        if (current != null) {
            current.attempts.clear(action.key());
        }
    }

    /** See {@link Expectations#expire}. */
    public List<JobAction> expire(Instant now) {
        return current == null ? List.of() : current.attempts.expire(now);
    }

    /** The UID of the job last planned, unless it has gone. */
    public Optional<String> jobUid() {
        return current == null ? Optional.empty() : Optional.of(current.uid);
    }

    public int podCount() {
        return pods.size();
    }

    public boolean isEmpty() {
        return current == null && pods.isEmpty() && groups.isEmpty() && dependents.isEmpty() && commands.isEmpty();
    }

    private @Nullable Incarnation incarnation(String uid) {
        return current != null && current.uid.equals(uid) ? current : null;
    }
}
