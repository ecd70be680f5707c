package io.merapi.scheduler.status;

import java.time.Duration;
import java.util.List;

/**
 * Where queues and users stand by past use, for the command line.
 *
 * @param queues by resource, and then in the order in which they go
 * @param users by queue and resource, and then in the order in which they go
 */
public record PastUseReport(Duration halfLife, List<Entry> queues, List<Entry> users) {
    /**
     * The standing of a queue among the queues, or of a user among the users of a queue. Those are compared that have
     * used the resource or wait for it.
     *
     * @param user empty for a queue
     * @param place 1 for the one that goes first, of the {@code among} that are compared
     * @param hours the decayed use, in hours of one GPU, core, GiB or device
     * @param partUsed its fraction of what they have all used
     * @param partDue the fraction that its weight gives it. Users have equal weights
     * @param active whether it uses the resource now, or waits for it
     */
    public record Entry(
            String queue,
            String user,
            String resource,
            int place,
            int among,
            double hours,
            double partUsed,
            double partDue,
            boolean active) {}
}
