package io.merapi.scheduler.eviction;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.QueueAccount;

/**
 * The pods of a gang that are charged to one queue, and the claimant's ground against them. A pod stays charged to the queue that it was
 * bound in, so that need not be the gang's queue now, and one gang can be a candidate in several.
 */
record Candidate(Gang gang, QueueAccount queue, Ground ground) {
    /** An overrun is the whole gang's, wherever its pods are charged. */
    boolean includes(Member pod) {
        return ground == Ground.OVERRUN || queue.equals(Bundle.seat(pod).queue());
    }
}
