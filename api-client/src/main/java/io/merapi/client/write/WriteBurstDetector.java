package io.merapi.client.write;

import java.time.Duration;

/**
 * Tells when urgent writes come so fast that the API server is what they wait for. Their lanes may still be empty for moments,
 * since another service's writes feed them, and whatever is sent in those gaps delays that service. Times are {@link
 * System#nanoTime}s.
 */
final class WriteBurstDetector {
    static final int WRITES = 64;
    static final Duration WINDOW = Duration.ofSeconds(1);

    /** After this long, a rush is the normal state of the cluster, and holds nothing back. */
    static final Duration MAX_DEFERRAL = Duration.ofSeconds(30);

    private final long[] sendTimes = new long[WRITES];
    private long count;
    private long burstStartedAt;
    private long lastInBurstAt;
    private boolean started;

    void sent(long now) {
        sendTimes[(int) (count++ % WRITES)] = now;
        if (isInBurst(now)) {
            // A short lapse does not end a rush, or writes that come in waves would be held back for ever.
            if (!started || now - lastInBurstAt > 2 * WINDOW.toNanos()) {
                burstStartedAt = now;
            }
            started = true;
            lastInBurstAt = now;
        }
    }

    private boolean isInBurst(long now) {
        return count >= WRITES && now - sendTimes[(int) (count % WRITES)] < WINDOW.toNanos();
    }

    boolean defersWrites(long now) {
        return isInBurst(now) && now - burstStartedAt < MAX_DEFERRAL.toNanos();
    }
}
