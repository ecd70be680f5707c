package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.QueueInfo;

/**
 * The pods of one gang that are charged to one queue, and why the preemptor may evict them. A pod stays charged to the
 * queue that it was bound in. That need not be the gang's queue now, so one gang can be a candidate in several queues.
 */
record VictimCandidate(Gang gang, QueueInfo queue, PreemptionReason reason) {
    /** If the gang overran its estimate, all of its pods are included, wherever they are charged. */
    boolean includes(PodInfo pod) {
        return reason == PreemptionReason.OVERRUN
                || queue.equals(VictimBundle.assignmentOf(pod).queue());
    }
}
