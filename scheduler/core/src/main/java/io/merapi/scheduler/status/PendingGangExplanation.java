package io.merapi.scheduler.status;

import io.merapi.api.ObjectRef;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a waiting gang stands.
 *
 * @param ahead the groups of its queue that wait for their minimum and go first, in order
 * @param waiting how many wait there in all, with itself
 * @param resource the one that it is shortest of
 * @param holders those who have that resource where the gang could use it, the largest first
 * @param nodes those that it may use, the largest in that resource first
 * @param limits the capabilities that it would exceed, from the top of the tree down
 */
public record PendingGangExplanation(
        List<ObjectRef> ahead,
        int waiting,
        String resource,
        List<Holder> holders,
        List<String> nodes,
        List<Limit> limits) {
    /**
     * A group, or else a pod that is in none.
     *
     * @param queue empty for such a pod
     * @param kept whether none of the room is in use yet
     */
    public record Holder(
            ObjectRef ref,
            String queue,
            long amount,
            boolean kept,
            @Nullable Instant expectedEnd,
            @Nullable Hold hold) {}

    /** Why some or all of a holder's amount is kept without being used, and when that ends unless it makes progress. */
    public record Hold(String cause, Instant end) {}

    /** {@code needed} is the least capability that has room for the gang now. */
    public record Limit(String queue, String resource, long needed) {}
}
