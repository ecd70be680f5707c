package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.usage.HalfLife;
import io.merapi.scheduler.config.PastUseSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.VolumeSettings;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.prebind.dra.DeviceLedger;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.usage.UsageHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler's view of the cluster: nodes, queues, gangs and pods, and what each uses. {@link CacheUpdater}
 * updates it in place.
 */
public final class ClusterCache {
    private final ClusterEventCounters events = new ClusterEventCounters();
    private final ResourceIndex resources = new ResourceIndex();
    private final NodeCache nodes = new NodeCache(resources, events);
    private final UsageHistory usage = new UsageHistory(resources, this::now);
    private final PodUsageMeter usageMeter = new PodUsageMeter(usage);
    private final QueueCache queues = new QueueCache(resources, events, usageMeter);
    private final NodeReservationCache nodeReservations = new NodeReservationCache(nodes);
    private final PriorityClassCache priorities = new PriorityClassCache();
    private final AffinityIndex affinity = new AffinityIndex();
    private final ClaimLedgers claims =
            new ClaimLedgers(new DeviceLedger(resources, uid -> pods().isUnfinished(uid), this::now));
    private final DeviceSupply deviceSupply = new DeviceSupply(nodes, resources, claims.devices, events);
    private final AssignmentLedger assignments = new AssignmentLedger(nodes, queues, affinity, claims, events);
    private final PodQueueCharges charges = new PodQueueCharges(nodes);
    private final HyperNodeCache hyperNodes = new HyperNodeCache(nodes, events);
    private final NodeLoadCache loads = new NodeLoadCache(events);
    private final AvoidedNodeCache rejections = new AvoidedNodeCache(events);
    private final NamespacedCache<DisruptionBudgetFacts> disruptionBudgets = new NamespacedCache<>();
    private final NamespacedCache<ResourceQuotaFacts> quotas = new NamespacedCache<>();
    private final ShapeInterner shapes = new ShapeInterner(resources);
    private final GpuKindCache gpuKinds = new GpuKindCache(nodes, resources);
    private final GangCache gangs = new GangCache(resources, shapes, assignments, queues, priorities, gpuKinds, events);
    private final RecentGpuPods recentGpuPods = new RecentGpuPods(resources);
    private final PodCache pods = new PodCache(gangs, shapes, assignments, affinity, charges, recentGpuPods, events);
    private final PodWriteFailureHandler writeFailures = new PodWriteFailureHandler(pods, gangs, assignments);
    private @Nullable Instant now;
    private Instant firstCycleAt = Instant.EPOCH;
    private final Set<String> changedQuotas = new LinkedHashSet<>();
    private SchedulerConfig config;

    /** The configuration applies until a {@link Change.ConfigLoaded} replaces it. */
    public ClusterCache(SchedulerConfig config) {
        this.config = config;
        usage.setHalfLife(halfLifeOf(config));
    }

    public ClusterEventCounters events() {
        return events;
    }

    public ResourceIndex resources() {
        return resources;
    }

    public NodeCache nodes() {
        return nodes;
    }

    public NodeReservationCache nodeReservations() {
        return nodeReservations;
    }

    public UserCache users() {
        return queues.users;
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

    public RecentGpuPods recentGpuPods() {
        return recentGpuPods;
    }

    public PodWriteFailureHandler writeFailures() {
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

    public UsageHistory usage() {
        return usage;
    }

    PodUsageMeter usageMeter() {
        return usageMeter;
    }

    public AffinityIndex affinity() {
        return affinity;
    }

    public ClaimLedgers claims() {
        return claims;
    }

    public DeviceSupply deviceSupply() {
        return deviceSupply;
    }

    public HyperNodeCache hyperNodes() {
        return hyperNodes;
    }

    public AvoidedNodeCache rejections() {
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

    /** See {@link DeviceLedger#releaseAbandonedClaims}. */
    public @Nullable Instant releaseAbandonedClaims() {
        return claims.devices.releaseAbandonedClaims(pods()::isUnplaced, now());
    }

    /** Whether the pod had its node before this cache was built, by a new scheduler or after an exception. */
    public boolean wasBoundBeforeStart(PodInfo pod) {
        return now().equals(firstCycleAt) || pod.boundAt().isBefore(firstCycleAt);
    }

    /** Begins a cycle at that time. Returns true for the first. */
    boolean advanceTo(Instant time) {
        boolean first = now == null;
        now = time;
        firstCycleAt = first ? time : firstCycleAt;
        return first;
    }

    void setConfig(SchedulerConfig newConfig) {
        config = newConfig;
        usage.setHalfLife(halfLifeOf(newConfig));
        var vgpus = VgpuResolver.of(newConfig);
        if (!vgpus.equals(shapes.vgpus())) {
            shapes.setVgpus(vgpus);
            gangs.releaseHolds(nodes.setVgpus(vgpus));
            pods.refresh(List.copyOf(pods.all()), now());
        }
        gangs.gangPluginEnabled = newConfig.enforcesMinMember();
        VolumeSettings volumes = newConfig.volumes();
        claims.volumes.configure(volumes.binding(), volumes.zones(), volumes.limits());
    }

    private static Duration halfLifeOf(SchedulerConfig config) {
        return config.pastUse().map(PastUseSettings::halfLife).orElse(HalfLife.DEFAULT.duration());
    }

    /** Sets a ResourceQuota, or with null removes it. */
    void updateQuota(ObjectRef ref, @Nullable ResourceQuotaFacts quota) {
        if (quotas.update(ref, quota)) {
            changedQuotas.add(ref.namespace());
        }
    }

    ShapeInterner shapes() {
        return shapes;
    }

    /**
     * Gives one task of a gang other kinds of GPU. Its unbound pods of the old kinds are never bound, and the job
     * controller replaces them.
     *
     * @param replacements how many pods of each kind the job controller will create for the task
     */
    public void setGpuChoice(Gang gang, String role, GpuChoiceAnnotation choice, Map<String, Integer> replacements) {
        gang.gpuTasks = gang.gpuTasks.with(choice);
        gang.expectedPods().expectReplacements(role, gang.gpuTasks.sizes(role), replacements);
        refreshUnboundPods(gang);
    }

    public void setVendor(Gang gang, GroupVendor vendor) {
        if (!vendor.equals(gang.vendor)) {
            gang.vendor = vendor;
            refreshUnboundPods(gang);
        }
    }

    /** Counts these waiting pods as leaving, and expects that many pods of each pod set in their place. */
    public void replacePods(Gang gang, List<PodInfo> replaced, Map<PodSetKey, Integer> replacements) {
        replaced.forEach(pod -> pod.evicted = true);
        gang.expectedPods().expectOnly(replacements, now());
        pods.refresh(replaced, now());
    }

    /** The shape that an unbound pod of the gang would have. */
    public Shape shapeOf(Gang gang, PodNodeRequirements pod) {
        return shapes.of(gang.applyTo(pod));
    }

    private void refreshUnboundPods(Gang gang) {
        pods.refresh(
                gang.pods().all().stream()
                        .filter(pod -> pod.facts.node().isEmpty() && pod.stage != PodStage.ASSUMED)
                        .toList(),
                now());
        gangs.markDirty(gang);
    }
}
