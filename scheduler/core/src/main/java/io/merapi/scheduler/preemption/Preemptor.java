package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.placement.GangRequest;

/**
 * A gang that wants capacity which other gangs use.
 *
 * @param extra whether it already has its minimum
 */
public record Preemptor(Gang gang, GangRequest request, ReclaimRequest reclaim, boolean extra) {
    QueueInfo queue() {
        return reclaim.reclaimer();
    }
}
