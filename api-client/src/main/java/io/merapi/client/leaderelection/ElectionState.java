package io.merapi.client.leaderelection;

import io.merapi.api.Times;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One process's state in a leader election, with no I/O. Times are {@link System#nanoTime} readings: as in client-go,
 * the timestamps in the Lease are only for people to read, so the machines' clocks need not agree.
 */
final class ElectionState {
    /** The fields of a Lease that the election uses. A Lease that nobody holds has an empty holder. */
    record LeaseRecord(String holder, Duration duration, int transitions, String version) {}

    private final String identity;
    private final @Nullable String deadHolderPrefix;
    private final Duration duration;
    private @Nullable LeaseRecord observedLease;
    private long expiresAt;
    private boolean observed;
    private boolean leading;
    private boolean lost;
    private long renewedAt;

    /**
     * A holder whose identity starts with {@code deadHolderPrefix} is an earlier run of this replica, so its Lease is
     * free at once.
     */
    ElectionState(String identity, @Nullable String deadHolderPrefix, Duration duration) {
        this.identity = identity;
        this.deadHolderPrefix = deadHolderPrefix;
        this.duration = duration;
    }

    /**
     * Takes in the Lease as it was just read, or null if it does not exist. Deleting the Lease shortens no wait,
     * because its last holder may not know of that yet.
     */
    synchronized void observe(@Nullable LeaseRecord read, long now) {
        if (leading) {
            lost |= read == null ? remaining(now).isZero() : !read.holder().equals(identity);
        } else if (read != null && !read.equals(observedLease)) {
            expiresAt = isFree(read.holder()) ? now : now + Times.nanos(read.duration());
        } else if (!observed) {
            expiresAt = now;
        }
        observed = true;
        observedLease = read;
    }

    private boolean isFree(String holder) {
        return holder.isEmpty()
                || holder.equals(identity)
                || (deadHolderPrefix != null && holder.startsWith(deadHolderPrefix));
    }

    /** How long until this process may write its own identity in the Lease. */
    synchronized Duration untilAcquirable(long now) {
        return leading ? Duration.ZERO : Duration.ofNanos(Math.max(0, expiresAt - now));
    }

    /** The Lease to write next. Its version is the one to overwrite, or empty if the Lease must be created. */
    synchronized LeaseRecord desiredLease() {
        return observedLease == null
                ? new LeaseRecord(identity, duration, 0, "")
                : new LeaseRecord(
                        identity,
                        duration,
                        observedLease.transitions() + (observedLease.holder().equals(identity) ? 0 : 1),
                        observedLease.version());
    }

    /**
     * Records a successful write. The Lease is counted from when the write was sent, since no other process can have
     * seen it earlier.
     */
    synchronized void accepted(String version, long sentAt) {
        observedLease = new LeaseRecord(identity, duration, desiredLease().transitions(), version);
        renewedAt = sentAt;
        leading = true;
    }

    /**
     * How long a write that starts now may take. It is zero in the last third of the Lease, so that no write outlasts
     * the Lease.
     */
    synchronized Duration remaining(long now) {
        Duration left = duration.minusNanos(now - renewedAt);
        return leading && !lost && left.compareTo(duration.dividedBy(3)) > 0 ? left : Duration.ZERO;
    }

    synchronized boolean hasLed() {
        return leading;
    }

    /**
     * Whether another process may have led since this one did. Everything that this one has assumed is then in doubt,
     * so it never leads again.
     */
    synchronized boolean isLost() {
        return lost;
    }

    synchronized void resign() {
        lost = true;
    }

    synchronized String holder() {
        return observedLease == null ? "" : observedLease.holder();
    }
}
