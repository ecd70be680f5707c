package io.merapi.scheduler.cache;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@link Change}s to the {@link ClusterCache}: watch events, and the outcomes of the scheduler's own writes.
 * Work that concerns many gangs, such as rebuilding the queue tree, is done once at the end of a batch.
 */
public final class CacheUpdater {
    private final ClusterCache cache;
    private final PodCache pods;
    private final GangCache gangs;
    private final QueueCache queues;

    // What the current batch has changed.
    private final Set<String> editedQueues = new HashSet<>();
    private final Set<String> changedNodes = new HashSet<>();
    private boolean queueSetChanged;
    private boolean policiesChanged;
    private final Set<String> relabelled = new HashSet<>();
    private final Set<String> editedPriorities = new HashSet<>();
    private boolean reconfigured;

    public CacheUpdater(ClusterCache cache) {
        this.cache = cache;
        this.pods = cache.pods();
        this.gangs = cache.gangs();
        this.queues = cache.queues();
    }

    /**
     * Applies a batch of changes, and says whether the configuration was among them. If it was, every gang is marked
     * dirty.
     */
    public boolean apply(List<? extends Change> changes, Instant now) {
        boolean first = cache.advanceTo(now);
        cache.rejections().expire(now);
        changes.forEach(change -> apply(change, now));
        pods.refreshLostPods(changedNodes, now);
        if (reconfigured || !editedQueues.isEmpty()) {
            cache.deviceSupply().configure(cache.config().deviceCounting(), queues.all());
        }
        gangs.releaseHolds(cache.deviceSupply().refresh(changedNodes));
        changedNodes.clear();
        pods.refreshSelectors(now);
        cache.loads().expire(now);
        List<String> withOtherPolicy =
                policiesChanged || !editedQueues.isEmpty() ? queues.resolvePolicies() : List.of();
        editedQueues.addAll(withOtherPolicy);
        if (first) {
            // At the start every pod is new to the cache. A node that is too full of running pods may simply have
            // shrunk, so only pods that have not started are suspected of overbooking.
            pods.unexpectedlyBound().keySet().removeIf(pod -> pod.stage != PodStage.BOUND);
            gangs.all()
                    .forEach(
                            gang -> gangs.resumeStartedWith(gang, cache.quotas().in(gang.namespace())));
            pods.all().forEach(pod -> cache.rejections().resume(pod, now));
            cache.claims().devices.users().resume();
            cache.rejections().expire(now);
        }
        if (!editedQueues.isEmpty()) {
            queues.rebuildTree();
        }
        if (cache.nodeReservations().refresh(now, gangs::releaseHolds)) {
            gangs.all().forEach(gangs::markDirty);
        }
        boolean everything = reconfigured;
        boolean otherGpus = cache.gpuKinds().refresh(gangs::releaseHolds);
        if (everything || otherGpus || !editedQueues.isEmpty() || !editedPriorities.isEmpty()) {
            gangs.all().stream()
                    .filter(gang -> everything || isAffected(gang) || (otherGpus && dependsOnGpuKinds(gang)))
                    .forEach(gangs::applySpec);
        }
        pods.recharge(gangs.takePodsOfMovedGangs(), now);
        if (!relabelled.isEmpty() && !queues.policies().isEmpty()) {
            reviewRelabelledNamespaces(now);
        }
        if (queueSetChanged || !withOtherPolicy.isEmpty()) {
            // A pod may be charged to a queue that its gang is not in any more, or that does not admit its namespace.
            pods.recharge(pods.all(), now);
            queueSetChanged = false;
        }
        pods.refresh(gangs.takeStalePods(), now);
        cache.recentGpuPods().batchApplied();
        cache.usageMeter().batchApplied(cache, first);
        reconfigured = false;
        editedQueues.clear();
        editedPriorities.clear();
        relabelled.clear();
        policiesChanged = false;
        return everything;
    }

    /** Their gangs and pods may have gained or lost the use of a queue. */
    private void reviewRelabelledNamespaces(Instant now) {
        pods.recharge(
                pods.all().stream()
                        .filter(pod -> relabelled.contains(pod.ref().namespace()))
                        .toList(),
                now);
        gangs.all().stream()
                .filter(gang -> relabelled.contains(gang.namespace()))
                .forEach(gangs::markDirty);
    }

    private static boolean dependsOnGpuKinds(Gang gang) {
        return !gang.gpuTasks.byRole().isEmpty()
                || (gang.facts != null && gang.facts.spec().minResources().containsKey(Keys.ANY_GPU))
                || gang.pods().hasWaitingAnyGpuPods();
    }

    private boolean isAffected(Gang gang) {
        PodGroupFacts.Spec spec = gang.facts == null ? null : gang.facts.spec();
        return spec != null
                && (editedQueues.contains(spec.queue())
                        || (gang.queue != null
                                && gang.queue.pathToRoot().stream()
                                        .anyMatch(queue -> editedQueues.contains(queue.name())))
                        || spec.priorityClasses()
                                .anyMatch(name -> editedPriorities.contains(name)
                                        || (editedPriorities.contains("")
                                                && !cache.priorities().exists(name))));
    }

    private void apply(Change change, Instant now) {
        switch (change) {
            case PodFacts pod -> {
                pods.update(pod, now);
                pods.find(pod.ref().uid()).ifPresent(cache.usageMeter()::podChanged);
            }
            case Change.PodDeleted(String uid) -> pods.remove(uid, now);
            case Change.PodAwaitingReplacement(String uid) -> pods.removeRejected(uid, now);
            case Change.PodRejectedByKubelet rejection -> reject(rejection, now);
            case Change.PodDroppedWithVgpusPending(PendingVgpuAllocation pending, Change outcome) -> {
                apply(outcome, now);
                pods.pendingVgpus().update(pending.pod().uid(), pending, now);
            }
            case PodGroupFacts group -> gangs.update(group, now);
            case Change.PodGroupDeleted(ObjectRef group) -> gangs.remove(group);
            case NodeReservationFacts reservation -> cache.nodeReservations().update(reservation);
            case Change.NodeReservationDeleted(String name) ->
                cache.nodeReservations().remove(name);
            case Change.NodeReservationStatusWriteFailed(String name) ->
                cache.nodeReservations().statusWriteFailed(name, now);
            case NodeFacts node -> updateNode(node.name(), node);
            case Change.NodeDeleted(String name) -> updateNode(name, null);
            case QueueFacts queue -> {
                queueSetChanged |= queues.named(queue.ref().name()) == null;
                if (queues.update(queue)) {
                    editedQueues.add(queue.ref().name());
                }
            }
            case Change.QueueDeleted(String name) -> {
                queueSetChanged = true;
                queues.remove(name);
                editedQueues.add(name);
            }
            case QueuePolicyFacts policy ->
                policiesChanged |= queues.updatePolicy(policy.ref().name(), policy.rules());
            case Change.QueuePolicyDeleted(String name) -> policiesChanged |= queues.updatePolicy(name, null);
            case DisruptionBudgetFacts budget ->
                cache.events()
                        .recordIf(
                                cache.disruptionBudgets().update(budget.ref(), budget),
                                ClusterEvent.DISRUPTION_BUDGET_CHANGED);
            case Change.DisruptionBudgetDeleted(ObjectRef budget) ->
                cache.events()
                        .recordIf(
                                cache.disruptionBudgets().update(budget, null), ClusterEvent.DISRUPTION_BUDGET_CHANGED);
            case ResourceQuotaFacts quota -> cache.updateQuota(quota.ref(), quota);
            case Change.ResourceQuotaDeleted(ObjectRef quota) -> cache.updateQuota(quota, null);
            case HyperNodeFacts hyperNode -> cache.hyperNodes().update(hyperNode.name(), hyperNode);
            case Change.HyperNodeDeleted(String name) -> cache.hyperNodes().update(name, null);
            case GpuKindFacts kind -> cache.gpuKinds().update(kind);
            case Change.GpuKindDeleted(String name) -> cache.gpuKinds().remove(name);
            case Change.GpuKindStatusWriteFailed(String name) ->
                cache.gpuKinds().statusWriteFailed(name, now);
            case UsageRecordFacts usage -> cache.usageMeter().recordUpdated(usage);
            case Change.UsageRecordDeleted(String name) -> cache.usageMeter().recordDeleted(name);
            case Change.UsageRecordsServed(boolean served) -> cache.usage().setRecordsServed(served);
            case Change.NamespaceLabelled(String name, Map<String, String> labels) -> {
                if (cache.affinity().setNamespaceLabels(name, labels)) {
                    relabelled.add(name);
                }
            }
            case Change.StorageChanged storage ->
                claimEvent(cache.claims().volumes.apply(storage.fact()));
            case Change.DevicesChanged devices -> {
                boolean matters = cache.claims().devices.apply(devices.fact());
                claimEvent(matters);
                // A pod asks for, and uses, what its claims say.
                cache.events().recordIf(matters, ClusterEvent.POD_CHANGED);
                // An extended resource of a class is part of what the nodes offer.
                cache.events()
                        .recordIf(cache.claims().extendedResources().apply(devices.fact()), ClusterEvent.NODE_CHANGED);
            }
            case Change.NodeLoadsMeasured measured -> cache.loads().update(measured.byNode(), now);
            case Change.PodGroupRead read -> gangs.groupRead(read, now);
            case Change.ClaimWriteFailed(String uid, String cause) ->
                cache.writeFailures().claimWriteFailed(uid, cause, now);
            case Change.PriorityClassSet priority -> updatePriority(priority.name(), priority);
            case Change.PriorityClassDeleted(String name) -> updatePriority(name, null);
            case Change.ConfigLoaded(SchedulerConfig newConfig) -> {
                cache.setConfig(newConfig);
                reconfigured = true;
            }
            case Change.BindFailed(String uid, String cause) ->
                cache.writeFailures().bindFailed(uid, cause, now);
            case Change.EvictionFailed(String uid) -> cache.writeFailures().evictionFailed(uid, now);
            case Change.PodConditionWriteFailed(String uid) ->
                cache.writeFailures().conditionWriteFailed(uid, now);
            case Change.PodGroupStatusWriteFailed(ObjectRef group) -> gangs.statusWriteFailed(group, now);
            case Change.QueueStatusWriteFailed(String name) ->
                Optional.ofNullable(queues.named(name)).ifPresent(queue -> {
                    queue.statusWrites().failed(now);
                    queues.dirty.add(queue);
                });
        }
    }

    /**
     * Only a pod that this scheduler bound makes its node avoided. One that was created with a nodeName may be rejected
     * by a healthy node that is merely full.
     */
    private void reject(Change.PodRejectedByKubelet rejection, Instant now) {
        if (pods.isPlacedByUs(rejection.pod().uid()) && cache.rejections().add(rejection, now)) {
            Shape shape = cache.shapes().of(rejection.requirements());
            cache.nodes()
                    .find(rejection.node())
                    .ifPresent(node -> gangs.releaseHolds(NodeHolders.of(
                            node,
                            assignment -> assignment.state != Assignment.State.BOUND && assignment.isFor(shape))));
        }
        apply(rejection.outcome(), now);
    }

    private void updateNode(String name, @Nullable NodeFacts node) {
        long before = cache.nodes().version();
        gangs.releaseHolds(cache.nodes().update(name, node));
        if (cache.nodes().version() != before) {
            changedNodes.add(name);
            cache.gpuKinds().updateNode(name, node);
        }
    }

    /** The empty name stands for the global default. */
    private void updatePriority(String name, Change.@Nullable PriorityClassSet priority) {
        int fallback = cache.priorities().valueOf("");
        String defaultClass = cache.priorities().orDefault("");
        if (cache.priorities().update(name, priority)) {
            editedPriorities.add(name);
        }
        if (cache.priorities().valueOf("") != fallback) {
            editedPriorities.add("");
        }
        // Every QueuePolicy allows the default class.
        if (!defaultClass.equals(cache.priorities().orDefault(""))
                && !queues.policies().isEmpty()) {
            gangs.all().forEach(gangs::markDirty);
        }
    }

    private void claimEvent(boolean matters) {
        cache.events().record(ClusterEvent.CLAIM_CHANGED);
        cache.events().recordIf(matters, ClusterEvent.CLAIM_MAY_FIT);
    }
}
