package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.QueueInfo;

/**
 * The pods of a gang that are charged to one queue, and the claimant's ground against them. A pod stays charged to the queue that it was
 * bound in, so that need not be the gang's queue now, and one gang can be a candidate in several.
 */
record VictimCandidate(Gang gang, QueueInfo queue, PreemptionReason reason) {
    /** An overrun is the whole gang's, wherever its pods are charged. */
    boolean includes(PodInfo pod) {
        return reason == PreemptionReason.OVERRUN
                || queue.equals(VictimBundle.assignmentOf(pod).queue());
    }
}
