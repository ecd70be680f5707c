package io.merapi.client;

import io.merapi.api.Times;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One process's standing in an election. It has no I/O, and times are readings of a monotonic clock: the timestamps in the lease are
 * for people, so the machines' clocks need not agree.
 */
final class Candidacy {
    /** A lease as it was read. One that nobody holds has an empty holder. */
    record Term(String holder, Duration duration, int transitions, String version) {}

    private final String identity;
    private final @Nullable String predecessors;
    private final Duration duration;
    private @Nullable Term term;
    private long vacantAt;
    private boolean observed;
    private boolean leading;
    private boolean over;
    private long renewedAt;

    /** Holders whose identity starts with {@code predecessors} are known to be dead. */
    Candidacy(String identity, @Nullable String predecessors, Duration duration) {
        this.identity = identity;
        this.predecessors = predecessors;
        this.duration = duration;
    }

    /** Null for a lease that does not exist. Its last holder may not know that yet, so deleting it shortens no wait. */
    synchronized void observe(@Nullable Term read, long now) {
        if (leading) {
            over |= read == null ? remaining(now).isZero() : !read.holder().equals(identity);
        } else if (read != null && !read.equals(term)) {
            vacantAt = isFree(read.holder()) ? now : now + Times.nanos(read.duration());
        } else if (!observed) {
            vacantAt = now;
        }
        observed = true;
        term = read;
    }

    private boolean isFree(String holder) {
        return holder.isEmpty() || holder.equals(identity) || (predecessors != null && holder.startsWith(predecessors));
    }

    /** How long until it may write its name in the lease that it last observed. */
    synchronized Duration untilClaim(long now) {
        return leading ? Duration.ZERO : Duration.ofNanos(Math.max(0, vacantAt - now));
    }

    /** What to write, and over which version: none if the lease is to be created. */
    synchronized Term claim() {
        return term == null
                ? new Term(identity, duration, 0, "")
                : new Term(
                        identity,
                        duration,
                        term.transitions() + (term.holder().equals(identity) ? 0 : 1),
                        term.version());
    }

    /** The lease counts from when the write was sent, which is before anyone else can have seen it. */
    synchronized void accepted(String version, long sentAt) {
        term = new Term(identity, duration, claim().transitions(), version);
        renewedAt = sentAt;
        leading = true;
    }

    /** No write begins in the last third of the lease, and none outlasts it. */
    synchronized Duration remaining(long now) {
        Duration left = duration.minusNanos(now - renewedAt);
        return leading && !over && left.compareTo(duration.dividedBy(3)) > 0 ? left : Duration.ZERO;
    }

    synchronized boolean hasLed() {
        return leading;
    }

    /** Whether another may have led since it did. All that it remembers is then in doubt, so it never leads again. */
    synchronized boolean isOver() {
        return over;
    }

    synchronized void resign() {
        over = true;
    }

    synchronized String holder() {
        return term == null ? "" : term.holder();
    }
}
