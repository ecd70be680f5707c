package io.merapi.cli.watch;

import java.time.Duration;
import java.time.Instant;

/**
 * One time by two of this machine's clocks and by the API server's. The monotonic clock stands still while the machine
 * sleeps, and the wall clock may be set back, so it takes both to tell how long ago that was.
 */
record Moment(long nanoTime, Instant wallTime, Instant serverTime) {
    static Moment now(Instant serverTime) {
        return new Moment(System.nanoTime(), Instant.now(), serverTime);
    }

    Duration until(Moment later) {
        Duration monotonic = Duration.ofNanos(later.nanoTime - nanoTime);
        Duration wall = Duration.between(wallTime, later.wallTime);
        return monotonic.compareTo(wall) > 0 ? monotonic : wall;
    }

    Moment plus(Duration duration) {
        return new Moment(nanoTime + duration.toNanos(), wallTime.plus(duration), serverTime.plus(duration));
    }
}
