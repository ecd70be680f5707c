package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoice;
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

/**
 * The scheduler's view of the cluster: nodes, queues, gangs and pods, and what each uses. One thread updates it in
 * place.
 */
public final class ClusterCache {
    private final ClusterEvents events = new ClusterEvents();
    private final ResourceIndex resources = new ResourceIndex();
    private final NodeCache nodes = new NodeCache(resources, events);
    private final QueueCache queues = new QueueCache(resources, events);
    private final PriorityClassCache priorities = new PriorityClassCache();
    private final AffinityIndex affinity = new AffinityIndex();
    private final ClaimLedgers claims = new ClaimLedgers();
    private final AssignmentLedger assignments = new AssignmentLedger(nodes, queues, affinity, claims, events);
    private final PodQueueCharges charges = new PodQueueCharges(nodes);
    private final HyperNodeCache hyperNodes = new HyperNodeCache(nodes, events);
    private final NodeLoadCache loads = new NodeLoadCache(events);
    private final KubeletRejections rejections = new KubeletRejections(events);
    private final NamespacedCache<DisruptionBudgetFacts> disruptionBudgets = new NamespacedCache<>();
    private final NamespacedCache<ResourceQuotaFacts> quotas = new NamespacedCache<>();
    private final ShapeInterner shapes = new ShapeInterner(resources);
    private final GpuKindCache gpuKinds = new GpuKindCache(nodes, resources);
    private final GangCache gangs = new GangCache(resources, shapes, assignments, queues, priorities, gpuKinds, events);
    private final PodCache pods = new PodCache(gangs, shapes, assignments, affinity, charges, events);
    private final PodWriteFailures writeFailures = new PodWriteFailures(pods, gangs, assignments);
    private @Nullable Instant now;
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

    public ClusterEvents events() {
        return events;
    }

    public ResourceIndex resources() {
        return resources;
    }

    public NodeCache nodes() {
        return nodes;
    }

    public QueueCache queues() {
        return queues;
    }

    public GangCache gangs() {
        return gangs;
    }

    public PodCache pods() {
        return pods;
    }

    public PodWriteFailures writeFailures() {
        return writeFailures;
    }

    public GpuKindCache gpuKinds() {
        return gpuKinds;
    }

    public AssignmentLedger assignments() {
        return assignments;
    }

    public PodQueueCharges charges() {
        return charges;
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
        return rejections;
    }

    public NodeLoadCache loads() {
        return loads;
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

    /**
     * The dominant share: the largest fraction of the cluster that these resources are, in any resource that queues
     * share.
     */
    public double dominantShareOf(ResourceVector used) {
        return used.dominantShare(nodes.allocatable(), resources::countsForDominantShare);
    }

    /** The time of the current scheduling cycle. */
    public Instant now() {
        return requireNonNullElse(now, Instant.EPOCH);
    }

    public PriorityClassCache priorities() {
        return priorities;
    }

    public SchedulerConfig config() {
        return config;
    }

    /**
     * Rises with every event in {@link ClusterEvent#LAYOUT}. What could fit in an empty cluster is the same while it
     * stays the same.
     */
    public long layoutVersion() {
        return events.count(ClusterEvent.NODE_CHANGED)
                + events.count(ClusterEvent.QUEUE_CHANGED)
                + events.count(ClusterEvent.HYPERNODE_CHANGED);
    }

    /**
     * Applies a batch of changes, and says whether the configuration was among them. If it was, every gang is marked
     * dirty.
     */
    public boolean apply(List<? extends Change> changes, Instant now) {
        boolean first = this.now == null;
        this.now = now;
        rejections.expire(now);
        changes.forEach(change -> apply(change, now));
        pods.refreshLostPods(changedNodes, now);
        changedNodes.clear();
        pods.refreshSelectors(now);
        loads.expire(now);
        if (first) {
            // At the start every pod is new to the cache. A node that is too full of running pods may simply have
            // shrunk, so only pods that have not started are suspected of overbooking.
            pods.unexpectedlyBound().keySet().removeIf(pod -> pod.stage != PodStage.BOUND);
            gangs.all().forEach(gang -> GangCache.resumeStartedWith(gang, quotas.in(gang.namespace())));
            pods.all().forEach(pod -> rejections.resume(pod, now));
            rejections.expire(now);
        }
        if (!editedQueues.isEmpty()) {
            queues.rebuildTree();
        }
        boolean everything = reconfigured;
        boolean otherGpus = gpuKinds.refresh(gangs::releaseHolds);
        if (everything || otherGpus || !editedQueues.isEmpty() || !editedPriorities.isEmpty()) {
            gangs.all().stream()
                    .filter(gang -> everything
                            || isAffected(gang)
                            || (otherGpus && !gang.gpuTasks.byRole().isEmpty()))
                    .forEach(gangs::applySpec);
        }
        pods.recharge(gangs.takePodsOfMovedGangs(), now);
        if (queueSetChanged) {
            // A pod may be charged to a queue that its gang is not in any more.
            pods.recharge(pods.all(), now);
            queueSetChanged = false;
        }
        pods.refresh(gangs.takeStalePods(), now);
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
            case PodFacts pod -> pods.update(pod, now);
            case Change.PodDeleted(String uid) -> pods.remove(uid, now);
            case Change.PodAwaitingReplacement(String uid) -> pods.removeRejected(uid, now);
            case Change.PodRejectedByKubelet rejection -> reject(rejection, now);
            case PodGroupFacts group -> gangs.update(group, now);
            case Change.PodGroupDeleted(ObjectRef group) -> gangs.remove(group);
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
            case DisruptionBudgetFacts budget ->
                events.recordIf(disruptionBudgets.update(budget.ref(), budget), ClusterEvent.DISRUPTION_BUDGET_CHANGED);
            case Change.DisruptionBudgetDeleted(ObjectRef budget) ->
                events.recordIf(disruptionBudgets.update(budget, null), ClusterEvent.DISRUPTION_BUDGET_CHANGED);
            case ResourceQuotaFacts quota -> updateQuota(quota.ref(), quota);
            case Change.ResourceQuotaDeleted(ObjectRef quota) -> updateQuota(quota, null);
            case HyperNodeFacts hyperNode -> hyperNodes.update(hyperNode.name(), hyperNode);
            case Change.HyperNodeDeleted(String name) -> hyperNodes.update(name, null);
            case GpuKindFacts kind -> gpuKinds.update(kind);
            case Change.GpuKindDeleted(String name) -> gpuKinds.remove(name);
            case Change.GpuKindStatusWriteFailed(String name) -> gpuKinds.statusWriteFailed(name, now);
            case Change.NamespaceLabelled(String name, Map<String, String> labels) ->
                affinity.setNamespaceLabels(name, labels);
            case Change.StorageChanged storage -> claimEvent(claims.volumes.apply(storage.fact()));
            case Change.DevicesChanged devices -> claimEvent(claims.devices.apply(devices.fact()));
            case Change.NodeLoadsMeasured measured -> loads.update(measured.byNode(), now);
            case Change.PodGroupRead read -> gangs.groupRead(read, now);
            case Change.ClaimWriteFailed(String uid, String cause) -> writeFailures.claimWriteFailed(uid, cause, now);
            case Change.PriorityClassSet priority -> updatePriority(priority.name(), priority);
            case Change.PriorityClassDeleted(String name) -> updatePriority(name, null);
            case Change.ConfigLoaded(SchedulerConfig newConfig) -> {
                config = newConfig;
                gangs.gangPluginEnabled = newConfig.enforcesMinMember();
                VolumeSettings volumes = newConfig.volumes();
                claims.volumes.configure(volumes.binding(), volumes.zones(), volumes.limits());
                reconfigured = true;
            }
            case Change.BindFailed(String uid, String cause) -> writeFailures.bindFailed(uid, cause, now);
            case Change.EvictionFailed(String uid) -> writeFailures.evictionFailed(uid, now);
            case Change.PodConditionWriteFailed(String uid) -> writeFailures.conditionWriteFailed(uid, now);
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
        if (pods.isPlacedByUs(rejection.pod().uid()) && rejections.add(rejection, now)) {
            Shape shape = shapes.of(rejection.requirements());
            nodes.find(rejection.node())
                    .ifPresent(node -> gangs.releaseHolds(AssignmentLedger.holders(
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
        long before = nodes.version();
        gangs.releaseHolds(nodes.update(name, node));
        if (nodes.version() != before) {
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
        events.record(ClusterEvent.CLAIM_CHANGED);
        events.recordIf(matters, ClusterEvent.CLAIM_MAY_FIT);
    }

    /**
     * Gives one task of a gang other kinds of GPU. Its unbound pods of the old kinds are never bound, and the job
     * controller replaces them.
     *
     * @param replacements how many pods of each kind the job controller will create for the task
     */
    public void setGpuChoice(Gang gang, String role, GpuChoice choice, Map<String, Integer> replacements) {
        gang.gpuTasks = gang.gpuTasks.with(choice);
        gang.expectedPods().expectReplacements(role, gang.gpuTasks.sizes(role), replacements);
        pods.refresh(
                gang.pods().all().stream()
                        .filter(pod -> pod.facts.node().isEmpty() && pod.stage != PodStage.ASSUMED)
                        .toList(),
                now());
        gangs.markDirty(gang);
    }
}
