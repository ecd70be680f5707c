package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.VolumeSettings;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.gpu.GpuKindChoices;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The whole model, and the one way in for changes. */
public final class ClusterCache {
    private final ResourceIndex resources = new ResourceIndex();
    private final NodeCache nodeCache = new NodeCache(resources);
    private final QueueCache queueCache = new QueueCache(resources);
    private final PriorityClassCache priorities = new PriorityClassCache();
    private final AffinityIndex affinity = new AffinityIndex();
    private final ClaimLedgers claims = new ClaimLedgers();
    private final AssignmentLedger assignments = new AssignmentLedger(nodeCache, queueCache, affinity, claims);
    private final QueueCharges queueCharges = new QueueCharges(nodeCache);
    private final HyperNodeCache hyperNodes = new HyperNodeCache(nodeCache);
    private final NodeLoadCache nodeLoadCache = new NodeLoadCache();
    private final KubeletRejections kubeletRejections = new KubeletRejections();
    private final NamespacedCache<DisruptionBudgetFacts> disruptionBudgets = new NamespacedCache<>();
    private final NamespacedCache<ResourceQuotaFacts> quotas = new NamespacedCache<>();
    private final ShapeInterner shapeInterner = new ShapeInterner(resources);
    private final GpuKindCache gpuKindCache = new GpuKindCache(nodeCache, resources);
    private final GangCache gangCache =
            new GangCache(resources, shapeInterner, assignments, queueCache, priorities, gpuKindCache);
    private final PodCache podCache = new PodCache(gangCache, shapeInterner, assignments, affinity, queueCharges);
    private final PodWriteFailures writeFailures = new PodWriteFailures(podCache, gangCache, assignments);
    private final GpuKindChoices gpuKindChoices = new GpuKindChoices(podCache, gangCache);
    private @Nullable Instant now;
    private long claimEvents;
    private long claimChanges;
    private final Set<String> editedQueues = new HashSet<>();
    private final Set<String> changedNodes = new HashSet<>();
    private final Set<String> changedQuotas = new LinkedHashSet<>();
    private boolean queueSetChanged;
    private final Set<String> editedPriorities = new HashSet<>();
    private SchedulerConfig config;
    private boolean reconfigured;

    /** The configuration applies until a {@link Change.ConfigLoaded} replaces it. */
    public ClusterCache(SchedulerConfig config) {
        this.config = config;
    }

    public ResourceIndex resources() {
        return resources;
    }

    public NodeCache nodes() {
        return nodeCache;
    }

    public QueueCache queues() {
        return queueCache;
    }

    public GangCache gangs() {
        return gangCache;
    }

    public PodCache pods() {
        return podCache;
    }

    public PodWriteFailures writeFailures() {
        return writeFailures;
    }

    public GpuKindCache gpuKinds() {
        return gpuKindCache;
    }

    public GpuKindChoices gpuChoices() {
        return gpuKindChoices;
    }

    public AssignmentLedger assignments() {
        return assignments;
    }

    public QueueCharges charges() {
        return queueCharges;
    }

    public AffinityIndex affinity() {
        return affinity;
    }

    public ClaimLedgers claims() {
        return claims;
    }

    public HyperNodeCache hyperNodes() {
        return hyperNodes;
    }

    public KubeletRejections rejections() {
        return kubeletRejections;
    }

    public NodeLoadCache loads() {
        return nodeLoadCache;
    }

    public NamespacedCache<DisruptionBudgetFacts> disruptionBudgets() {
        return disruptionBudgets;
    }

    public NamespacedCache<ResourceQuotaFacts> quotas() {
        return quotas;
    }

    /** The namespaces in which a ResourceQuota has changed since the last call. */
    public List<String> takeChangedQuotas() {
        List<String> taken = List.copyOf(changedQuotas);
        changedQuotas.clear();
        return taken;
    }

    /** The largest fraction of the cluster that this takes, in any resource that queues share. */
    public double dominantShareOf(ResourceVector used) {
        return used.dominantShare(nodeCache.allocatable(), resources::countsForDominantShare);
    }

    /** The time of the decision that is being made. */
    public Instant now() {
        return requireNonNullElse(now, Instant.EPOCH);
    }

    /** Rises whenever a rule that is judged node by node may have come to allow more. */
    public long surroundings() {
        return assignments.arrivals() + claimChanges + nodeLoadCache.version();
    }

    /** Rises with every event of a volume, a device or a claim. */
    public long claimEvents() {
        return claimEvents;
    }

    /** Rises whenever pods come, go or change stage, or the terms on which they could be displaced change. */
    public long podsVersion() {
        return podCache.movements()
                + gangCache.edits()
                + disruptionBudgets.version()
                + kubeletRejections.version()
                + layoutVersion();
    }

    public PriorityClassCache priorities() {
        return priorities;
    }

    public SchedulerConfig config() {
        return config;
    }

    /** Rises whenever the nodes, the network or the terms of a queue change, and with them what could ever fit. */
    public long layoutVersion() {
        return nodeCache.layout() + queueCache.layout() + hyperNodes.layout();
    }

    /** Whether the configuration changed. If so, every gang is touched. */
    public boolean apply(List<? extends Change> changes, Instant now) {
        boolean first = this.now == null;
        this.now = now;
        kubeletRejections.expire(now);
        changes.forEach(change -> apply(change, now));
        podCache.refreshLostPods(changedNodes, now);
        changedNodes.clear();
        podCache.refreshSelectors(now);
        nodeLoadCache.expire(now);
        if (first) {
            // A node whose kubelet has started all its pods cannot be told from one that has shrunk.
            podCache.unexpectedlyBound().keySet().removeIf(pod -> pod.stage != PodStage.BOUND);
            gangCache.all().forEach(gang -> gangCache.resumeHold(gang, now));
            gangCache.all().forEach(gang -> GangCache.resumeStart(gang, quotas.in(gang.namespace())));
            podCache.all().forEach(pod -> kubeletRejections.resume(pod, now));
            kubeletRejections.expire(now);
        }
        if (!editedQueues.isEmpty()) {
            queueCache.rebuildTree();
        }
        boolean everything = reconfigured;
        boolean otherGpus = gpuKindCache.refresh(gangCache::releaseHolds);
        if (everything || otherGpus || !editedQueues.isEmpty() || !editedPriorities.isEmpty()) {
            gangCache.all().stream()
                    .filter(gang -> everything
                            || isAffected(gang)
                            || (otherGpus && !gang.gpuTasks.byRole().isEmpty()))
                    .forEach(gangCache::applySpec);
        }
        podCache.recharge(gangCache.takePodsOfMovedGangs(), now);
        if (queueSetChanged) {
            // A pod may be charged to a queue that its gang is not in any more.
            podCache.recharge(podCache.all(), now);
            queueSetChanged = false;
        }
        podCache.refresh(gangCache.takeStalePods(), now);
        reconfigured = false;
        editedQueues.clear();
        editedPriorities.clear();
        return everything;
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
                                        || (editedPriorities.contains("") && !priorities.exists(name))));
    }

    private void apply(Change change, Instant now) {
        switch (change) {
            case PodFacts pod -> podCache.update(pod, now);
            case Change.PodDeleted(String uid) -> podCache.remove(uid, now);
            case Change.PodAwaitingReplacement(String uid) -> podCache.removeRejected(uid, now);
            case Change.PodRejectedByKubelet rejection -> reject(rejection, now);
            case PodGroupFacts group -> gangCache.update(group, now);
            case Change.PodGroupDeleted(ObjectRef group) -> gangCache.remove(group);
            case NodeFacts node -> updateNode(node.name(), node);
            case Change.NodeDeleted(String name) -> updateNode(name, null);
            case QueueFacts queue -> {
                queueSetChanged |= queueCache.named(queue.ref().name()) == null;
                if (queueCache.update(queue)) {
                    editedQueues.add(queue.ref().name());
                }
            }
            case Change.QueueDeleted(String name) -> {
                queueSetChanged = true;
                queueCache.remove(name);
                editedQueues.add(name);
            }
            case DisruptionBudgetFacts budget -> disruptionBudgets.update(budget.ref(), budget);
            case Change.DisruptionBudgetDeleted(ObjectRef budget) -> disruptionBudgets.update(budget, null);
            case ResourceQuotaFacts quota -> updateQuota(quota.ref(), quota);
            case Change.ResourceQuotaDeleted(ObjectRef quota) -> updateQuota(quota, null);
            case HyperNodeFacts hyperNode -> hyperNodes.update(hyperNode.name(), hyperNode);
            case Change.HyperNodeDeleted(String name) -> hyperNodes.update(name, null);
            case GpuKindFacts kind -> gpuKindCache.update(kind);
            case Change.GpuKindDeleted(String name) -> gpuKindCache.remove(name);
            case Change.GpuKindStatusWriteFailed(String name) -> gpuKindCache.reportFailed(name, now);
            case Change.NamespaceLabelled(String name, Map<String, String> labels) ->
                affinity.setNamespaceLabels(name, labels);
            case Change.StorageChanged storage -> claimEvent(claims.storage.apply(storage.fact()));
            case Change.DevicesChanged devices -> claimEvent(claims.devices.apply(devices.fact()));
            case Change.NodeLoadsMeasured measured -> nodeLoadCache.update(measured.byNode(), now);
            case Change.PodGroupRead read -> gangCache.groupRead(read, now);
            case Change.ClaimWriteFailed(String uid, String cause) -> writeFailures.claimRefused(uid, cause, now);
            case Change.PriorityClassSet priority -> updatePriority(priority.name(), priority);
            case Change.PriorityClassDeleted(String name) -> updatePriority(name, null);
            case Change.ConfigLoaded(SchedulerConfig newConfig) -> {
                config = newConfig;
                gangCache.gangPluginEnabled = newConfig.enforcesMinMember();
                VolumeSettings volumes = newConfig.volumes();
                claims.storage.configure(volumes.binding(), volumes.zones(), volumes.limits());
                reconfigured = true;
            }
            case Change.BindFailed(String uid, String cause) -> writeFailures.bindRefused(uid, cause, now);
            case Change.EvictionFailed(String uid) -> writeFailures.evictionFailed(uid, now);
            case Change.PodConditionWriteFailed(String uid) -> writeFailures.podReportFailed(uid, now);
            case Change.PodGroupStatusWriteFailed(ObjectRef group) -> gangCache.groupReportFailed(group, now);
            case Change.QueueStatusWriteFailed(String name) ->
                Optional.ofNullable(queueCache.named(name)).ifPresent(queue -> {
                    queue.statusWrites().failed(now);
                    queueCache.dirty.add(queue);
                });
        }
    }

    /** Only a pod that we bound counts. One that was created with a nodeName may be rejected by a sound node that is merely full. */
    private void reject(Change.PodRejectedByKubelet rejection, Instant now) {
        if (podCache.isPlacedByUs(rejection.pod().uid()) && kubeletRejections.add(rejection, now)) {
            Shape shape = shapeInterner.of(rejection.requirements());
            nodeCache
                    .find(rejection.node())
                    .ifPresent(node -> gangCache.releaseHolds(AssignmentLedger.holders(
                            node,
                            assignment -> assignment.state != Assignment.State.BOUND && assignment.isFor(shape))));
        }
        apply(rejection.outcome(), now);
    }

    private void updateQuota(ObjectRef ref, @Nullable ResourceQuotaFacts quota) {
        if (quotas.update(ref, quota)) {
            changedQuotas.add(ref.namespace());
        }
    }

    private void updateNode(String name, @Nullable NodeFacts node) {
        long before = nodeCache.layout();
        gangCache.releaseHolds(nodeCache.update(name, node));
        if (nodeCache.layout() != before) {
            changedNodes.add(name);
        }
    }

    /** The empty name stands for the global default. */
    private void updatePriority(String name, Change.@Nullable PriorityClassSet priority) {
        int fallback = priorities.valueOf("");
        if (priorities.update(name, priority)) {
            editedPriorities.add(name);
        }
        if (priorities.valueOf("") != fallback) {
            editedPriorities.add("");
        }
    }

    private void claimEvent(boolean matters) {
        claimEvents++;
        claimChanges += matters ? 1 : 0;
    }
}
