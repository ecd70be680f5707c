package io.merapi.client.watch;

import io.merapi.api.Backoff;
import java.time.Duration;

/** Computes how long a {@link Watch} waits before its next request. */
final class WatchBackoff {
    /** Not zero, so that a server that ends streams at once is not flooded. */
    static final Duration MIN_DELAY = Duration.ofMillis(10);

    /**
     * A restarted API server may refuse a watch twice, while it starts and while it fills its cache, so the longest
     * wait is only 2 s.
     */
    private static final Backoff FAILURES = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(2));

    /** Waits longer, because lists are costly, and a CRD that is not installed seldom appears. */
    private static final Backoff LISTS = new Backoff(MIN_DELAY, Duration.ofSeconds(5));

    private int failures;
    private int lists;

    /** A stream has delivered an event, or has ended normally. */
    Duration succeeded() {
        failures = 0;
        lists = 0;
        return MIN_DELAY;
    }

    Duration failed() {
        return FAILURES.after(++failures);
    }

    /**
     * The server answered that the resourceVersion is too old, or that it does not serve the kind. Earlier failures do
     * not delay the new list.
     */
    Duration relistNeeded() {
        failures = 0;
        return LISTS.after(++lists);
    }

    /** True for the 1st, 2nd, 4th, 8th failure in a row, and so on. */
    boolean isWorthLogging() {
        return Integer.bitCount(failures) == 1;
    }
}
