package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.QueueInfo;
import java.time.Duration;
import java.util.OptionalInt;

/**
 * A job order that goes by what the gangs' users have used. The scheduling queue asks this plugin for their use, and
 * keeps each {@link UserStanding} up to date. Only the first such plugin in file order is asked.
 */
public interface UserOrderPlugin extends JobOrderPlugin {
    /** The resource whose use orders such gangs, or empty if the queue's users are not ordered. */
    OptionalInt resourceFor(QueueInfo queue, boolean wantsGpus);

    /** The user's decayed use up to now: an amount as in a resource vector, times seconds. */
    double pastUse(QueueInfo queue, String user, int resource);

    /** What the user's bound pods and held assignments have of the resource. */
    long presentUse(QueueInfo queue, String user, int resource);

    Duration halfLife();

    /** Whether a user who has an equal part of the queue's resource gets no more groups enqueued while others wait. */
    boolean gatesEnqueue();

    @Override
    default int compareJobs(JobOrderKey a, JobOrderKey b) {
        return Double.compare(a.user().value(), b.user().value());
    }
}
