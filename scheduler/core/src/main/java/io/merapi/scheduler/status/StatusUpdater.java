package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Instant;
import java.util.Optional;

/** Adds to a plan the status writes and events that follow from a scheduling cycle, for every kind of object. */
public final class StatusUpdater {
    private final ClusterCache cache;
    private final QueueStatusUpdater queues;

    public StatusUpdater(ClusterCache cache) {
        this.cache = cache;
        this.queues = new QueueStatusUpdater(cache);
    }

    public void report(CurrentCycle cycle, Framework framework) {
        for (Gang gang : cycle.reconciled()) {
            GangException.run(gang, () -> {
                WaitReason reason = OwnerAdvice.addTo(GangQueueingState.of(gang).waitReason(), gang, framework);
                PodGroupStatusUpdater.report(gang, reason, cycle);
                PodConditionUpdater.report(gang, reason, cycle);
                PodWarningEvents.reportOtherSchedulers(gang, cycle);
            });
        }
        BoundQueueAnnotator.annotate(cache, cycle);
        PodWarningEvents.reportRejections(cache.rejections(), cycle);
        queues.report(cycle);
        GpuKindStatusUpdater.report(cache.gpuKinds(), cycle);
    }

    /** When the first write of a queue's status that had to wait can be sent. */
    public Optional<Instant> nextWrite() {
        return queues.next();
    }
}
