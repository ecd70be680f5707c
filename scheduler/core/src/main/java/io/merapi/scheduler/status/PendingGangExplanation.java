package io.merapi.scheduler.status;

import io.merapi.api.ObjectRef;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who is ahead of a waiting gang, and who has what it needs.
 *
 * @param ahead the groups of its queue that wait for their minimum and go first, in order
 * @param waiting how many groups wait there in all, with this one
 * @param resource the resource that it is shortest of
 * @param holders who has that resource where the gang could use it, the largest first
 * @param nodes the nodes that it may use, the largest in that resource first
 * @param limits the capabilities that it would exceed, from the top of the tree down
 * @param reached the limit on its user, or on running jobs, that it waits for, or null
 * @param standing that of its queue and its user, or null without the fairshare plugin
 */
public record PendingGangExplanation(
        List<ObjectRef> ahead,
        int waiting,
        String resource,
        List<Holder> holders,
        List<String> nodes,
        List<Limit> limits,
        @Nullable ReachedLimit reached,
        @Nullable PastUseReport standing) {
    /**
     * A limit that the holders count against.
     *
     * @param owner whose limit it is, such as {@code user "user-a"} or {@code queue "vision"}
     * @param onJobs whether it limits the number of running jobs, and not the resource
     * @param allowsAt when enough jobs should have ended for all such limits to let the gang start, or null
     */
    public record ReachedLimit(
            String owner, boolean onJobs, @Nullable Instant allowsAt) {}

    /**
     * A PodGroup that has some of the resource, or a pod that is in no group.
     *
     * @param queue empty for a pod that is charged to none
     * @param gpuMemory the bytes that it has booked on shared cards, if the resource is {@code merapi.io/gpu}
     * @param kept whether all of the amount is only held or reserved
     */
    public record Holder(
            ObjectRef ref,
            String queue,
            long amount,
            long gpuMemory,
            boolean kept,
            @Nullable Instant expectedEnd,
            @Nullable Hold hold) {}

    /** Why some or all of a holder's amount is kept without being used, and when that ends unless it makes progress. */
    public record Hold(String cause, Instant end) {}

    /** {@code needed} is the least capability with which the gang would fit now. */
    public record Limit(String queue, String resource, long needed) {}
}
