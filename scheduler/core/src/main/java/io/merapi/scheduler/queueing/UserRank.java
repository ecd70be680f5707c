package io.merapi.scheduler.queueing;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.UserStanding;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One user's standing in one queue, by the use of one resource. It is a part of the scheduling signature, so each user
 * has buckets of their own, and there is one object for each user as long as those exist.
 */
public final class UserRank implements UserStanding, SchedulingSignature.Part {
    /** The value of a user who has used nothing. Only an overdue gang goes before that. */
    static final double UNUSED = -Double.MAX_VALUE;

    /** Shared by all gangs whose users are not ordered. */
    public static final UserRank NONE = new UserRank(null, "", -1, false);

    final @Nullable QueueInfo queue;
    final String user;
    final int resource;

    /** Whether this is for the user's gangs that others have gone ahead of for too long. */
    final boolean overdue;

    /** By past and present use. {@link UserOrder} explains the scale. */
    double value;

    /** By past use alone. */
    double pastValue;

    long presentUse;

    /** The fraction of past use that does not count while it is the turn of the user's large gangs. */
    double margin;

    UserRank(@Nullable QueueInfo queue, String user, int resource, boolean overdue) {
        this.queue = queue;
        this.user = user;
        this.resource = resource;
        this.overdue = overdue;
        this.value = overdue ? Double.NEGATIVE_INFINITY : UNUSED;
        this.pastValue = value;
    }

    /** For a key that is in the scheduling queue. */
    public static UserRank of(JobOrderKey key) {
        return (UserRank) key.user();
    }

    @Override
    public double value() {
        return value;
    }

    /** The resource whose use is compared. */
    public int resource() {
        return resource;
    }

    /** Whether both are in one queue and compared by one resource, and this one goes first. */
    public boolean isAheadOf(UserRank other) {
        return competesWith(other) && value < other.value;
    }

    /**
     * Also true if only past use puts this one first. Present use falls while a reservation drains nodes, so by that
     * alone a user would be held back by a reservation at first, and then take the drained nodes after all.
     */
    public boolean mayOvertake(UserRank other) {
        return competesWith(other) && (value < other.value || pastValue < other.pastValue);
    }

    private boolean competesWith(UserRank other) {
        return resource == other.resource && Objects.equals(queue, other.queue);
    }
}
