package io.merapi.client;

import java.time.Duration;

/**
 * Tells when urgent writes come so fast that the API server is what they wait for. Their lanes may still be empty for moments,
 * since another service's writes feed them, and whatever is sent in those gaps delays that service. Times are {@link
 * System#nanoTime}s.
 */
final class Rush {
    static final int WRITES = 64;
    static final Duration SPAN = Duration.ofSeconds(1);

    /** After this long, a rush is the normal state of the cluster, and holds nothing back. */
    static final Duration LONGEST_HOLD = Duration.ofSeconds(30);

    private final long[] latest = new long[WRITES];
    private long count;
    private long since;
    private long lastOn;
    private boolean started;

    void sent(long now) {
        latest[(int) (count++ % WRITES)] = now;
        if (isOn(now)) {
            // A short lapse does not end a rush, or writes that come in waves would be held back for ever.
            if (!started || now - lastOn > 2 * SPAN.toNanos()) {
                since = now;
            }
            started = true;
            lastOn = now;
        }
    }

    private boolean isOn(long now) {
        return count >= WRITES && now - latest[(int) (count % WRITES)] < SPAN.toNanos();
    }

    boolean holdsBack(long now) {
        return isOn(now) && now - since < LONGEST_HOLD.toNanos();
    }
}
