package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.binding.GangBinder;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueCache;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cycle.GangReconciler;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Wakes the sleeping lines for which something has changed, and no others. */
public final class FreedCapacityHint {
    private static final int FEW_NODES = 64;

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final GangReconciler gangReconciler;
    private final ReservationAction reservationAction;
    private final GangBinder binder;
    private final Framework framework;
    private long claimEvents;
    private final Set<NodeInfo> freedNodes = new HashSet<>();
    private @Nullable ResourceVector mostFreed;
    private ResourceVector freeBesideGuarantees = ResourceVector.NONE;
    private long layout;
    private long promiseReleases;
    private long quotaReleases;
    private long reopenings;
    private long surroundings;
    private long rejections;
    private Set<String> openZones = Set.of();

    public FreedCapacityHint(
            ClusterCache cache,
            Framework framework,
            SchedulingQueue schedulingQueue,
            GangReconciler gangReconciler,
            GangBinder binder,
            ReservationAction reservationAction) {
        this.framework = framework;
        this.binder = binder;
        this.reservationAction = reservationAction;
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
        this.gangReconciler = gangReconciler;
    }

    public void ring() {
        QueueCache queueCache = cache.queues();
        if (layout != cache.layoutVersion()) {
            layout = cache.layoutVersion();
            gangReconciler.sizedByNodes().forEach(cache.gangs()::markDirty);
            binder.waitingToBind().forEach(cache.gangs()::markDirty);
            schedulingQueue.activate(_ -> true);
        }
        if (rejections != cache.rejections().version()) {
            rejections = cache.rejections().version();
            schedulingQueue.activate(PendingBucket::waitsForCapacity);
        }
        Set<String> zones =
                framework.plugin(TdmPlugin.class).map(TdmPlugin::openZones).orElse(Set.of());
        if (surroundings != cache.surroundings() || !zones.equals(openZones)) {
            surroundings = cache.surroundings();
            openZones = zones;
            schedulingQueue.activate(this::isKeptByRules);
        }
        if (promiseReleases != queueCache.promiseReleases()) {
            promiseReleases = queueCache.promiseReleases();
            // A line that the nodes themselves keep waiting gains nothing.
            schedulingQueue.activate(bucket -> bucket.awaitsEnqueue() && !bucket.unresolvable && bucket.scarce == null);
        }
        // A guarantee that its owner starts to use is no longer kept, so under guarantees even taking room can unblock.
        ResourceVector free = queueCache.guaranteed().isEmpty()
                ? ResourceVector.NONE
                : Pool.sum(cache.nodes().pools(), Pool::free);
        Set<NodeInfo> vacated = cache.assignments().takeFreedNodes();
        if (!vacated.isEmpty() || claimEvents != cache.claimEvents() || reopenings != queueCache.reopenings()) {
            claimEvents = cache.claimEvents();
            binder.waitingToBind().forEach(cache.gangs()::markDirty);
        }
        if (!vacated.isEmpty() || !free.equals(freeBesideGuarantees) || reopenings != queueCache.reopenings()) {
            reopenings = queueCache.reopenings();
            freeBesideGuarantees = free;
            freedNodes.addAll(vacated);
            mostFreed = null;
            schedulingQueue.activateLazily(this::mayHelp);
        }
        if (!vacated.isEmpty() || quotaReleases != queueCache.quotaReleases()) {
            quotaReleases = queueCache.quotaReleases();
            schedulingQueue.retryEnqueueOfAll();
        }
    }

    /**
     * False only if the line's reason is sure to hold: its pools have too little of the scarce resource, or no freed node has
     * enough for any of its pods.
     */
    public boolean mayHelp(PendingBucket bucket) {
        if (bucket.unresolvable
                || bucket.waitsFor(WaitReason.Code.BEHIND_IN_QUEUE)
                || bucket.waitsFor(WaitReason.Code.QUEUE_AT_JOB_LIMIT)) {
            return false;
        }
        if (reservationAction.mayIgnoreSome(bucket)) {
            return true;
        }
        if (lacksInTotal(bucket) || lacksAnyGpu(bucket)) {
            return false;
        }
        WaitReason reason = requireNonNull(bucket.waitReason);
        for (GangRequest.PodSet podSet : bucket.signature.request().podSets()) {
            WaitReason own = reason.of(podSet.key());
            Integer scarce = own.scarce();
            long each = scarce == null ? 0 : podSet.key().shape().request().get(scarce);
            if (scarce == null
                    ? !own.code().isUnresolvable()
                    : each > 0 && each <= mostFreed().get(scarce)) {
                return true;
            }
        }
        return bucket.signature.request().podSets().isEmpty();
    }

    /** A pod whose claim has gone has a new reason to give, even while it also lacks room. */
    private boolean isKeptByRules(PendingBucket bucket) {
        return bucket.signature.request().podSets().stream()
                .anyMatch(podSet -> podSet.key().constraints().own().hasClaims()
                        || (bucket.scarce == null && framework.needsPerNodeChecks(bucket.first(), podSet.key())));
    }

    private static boolean lacksInTotal(PendingBucket bucket) {
        Integer scarce = bucket.scarce;
        if (scarce == null) {
            return false;
        }
        long free = 0;
        for (Pool pool : bucket.pools) {
            free = ResourceVector.sum(free, pool.free().get(scarce));
        }
        return bucket.scarceNeeded > free;
    }

    /** A line that may choose among kinds has no one scarce resource. */
    private boolean lacksAnyGpu(PendingBucket bucket) {
        return !bucket.switchableGpus().isNone()
                && bucket.waitsFor(WaitReason.Code.NOT_ENOUGH_RESOURCES)
                && bucket.signature.request().podSets().stream()
                        .allMatch(podSet -> bucket.switchableGpus()
                                .byRole()
                                .containsKey(podSet.key().role()))
                && cache.nodes().pools().stream()
                        .noneMatch(pool -> cache.resources().hasGpus(pool.free()));
    }

    /** With many freed nodes, looking at them all after each placement would cost more than the bound saves. */
    public void capacityTaken() {
        if (freedNodes.size() <= FEW_NODES) {
            mostFreed = null;
        }
    }

    /** Every line has had its chance at the room that was freed. */
    public void reset() {
        freedNodes.clear();
        mostFreed = null;
    }

    private ResourceVector mostFreed() {
        if (mostFreed == null) {
            mostFreed = freedNodes.stream().map(NodeInfo::free).reduce(ResourceVector.NONE, ResourceVector::max);
        }
        return mostFreed;
    }
}
