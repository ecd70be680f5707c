package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.EventHandler;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import java.util.List;
import java.util.Set;

/**
 * Requeues the gangs that placement found no nodes for, when nodes or the rules for them change. See also {@link
 * FreedCapacityQueueingHint}.
 */
public final class PlacementQueueingHints implements RequeueHooks {
    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;

    public PlacementQueueingHints(ClusterCache cache, Framework framework, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
    }

    @Override
    public void beforeEvents(CurrentCycle cycle) {
        framework.recordTimedEvents(cache.events()::record);
    }

    @Override
    public List<EventHandler> eventHandlers() {
        return List.of(
                new EventHandler(ClusterEvent.LAYOUT, () -> schedulingQueue.activate(_ -> true)),
                new EventHandler(
                        Set.of(ClusterEvent.NODE_BACKOFF_CHANGED),
                        () -> schedulingQueue.activate(PendingBucket::waitsForCapacity)),
                new EventHandler(
                        framework.requeueEvents(), () -> schedulingQueue.activate(this::mayBeBlockedByPlugins)));
    }

    /**
     * Pods with claims are always requeued: if a claim has been deleted, they have a new reason to report, even on a
     * full cluster.
     */
    private boolean mayBeBlockedByPlugins(PendingBucket bucket) {
        return bucket.signature().request().podSets().stream()
                .anyMatch(podSet -> podSet.key().constraints().own().hasClaims()
                        || (bucket.scarce() == null && framework.needsPerNodeChecks(bucket.first(), podSet.key())));
    }
}
