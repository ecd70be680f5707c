package io.merapi.client.leaderelection;

import io.merapi.api.Times;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One process's standing in an election. It has no I/O, and times are readings of a monotonic clock: the timestamps in the lease are
 * for people, so the machines' clocks need not agree.
 */
final class ElectionState {
    /** A lease as it was read. One that nobody holds has an empty holder. */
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

    /** Holders whose identity starts with {@code deadHolderPrefix} are known to be dead. */
    ElectionState(String identity, @Nullable String deadHolderPrefix, Duration duration) {
        this.identity = identity;
        this.deadHolderPrefix = deadHolderPrefix;
        this.duration = duration;
    }

    /** Null for a lease that does not exist. Its last holder may not know that yet, so deleting it shortens no wait. */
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

    /** How long until it may write its name in the lease that it last observed. */
    synchronized Duration untilAcquirable(long now) {
        return leading ? Duration.ZERO : Duration.ofNanos(Math.max(0, expiresAt - now));
    }

    /** What to write, and over which version: none if the lease is to be created. */
    synchronized LeaseRecord desiredLease() {
        return observedLease == null
                ? new LeaseRecord(identity, duration, 0, "")
                : new LeaseRecord(
                        identity,
                        duration,
                        observedLease.transitions() + (observedLease.holder().equals(identity) ? 0 : 1),
                        observedLease.version());
    }

    /** The lease counts from when the write was sent, which is before anyone else can have seen it. */
    synchronized void accepted(String version, long sentAt) {
        observedLease = new LeaseRecord(identity, duration, desiredLease().transitions(), version);
        renewedAt = sentAt;
        leading = true;
    }

    /** No write begins in the last third of the lease, and none outlasts it. */
    synchronized Duration remaining(long now) {
        Duration left = duration.minusNanos(now - renewedAt);
        return leading && !lost && left.compareTo(duration.dividedBy(3)) > 0 ? left : Duration.ZERO;
    }

    synchronized boolean hasLed() {
        return leading;
    }

    /** Whether another may have led since it did. All that it remembers is then in doubt, so it never leads again. */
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
