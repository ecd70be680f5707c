package io.merapi.client.write;

import java.time.Duration;

/**
 * Detects a burst of urgent writes: 64 or more in a second. The API server is then the bottleneck, so events and
 * progress are deferred.
 *
 * <p>Lane priorities alone would not do that. The scheduler's binds follow the controller's pod creations, so the
 * scheduler's urgent lanes are often empty for a moment, and whatever it sent in those gaps would slow the controller.
 * Times are {@link System#nanoTime} readings.
 */
final class WriteBurstDetector {
    static final int WRITES = 64;
    static final Duration WINDOW = Duration.ofSeconds(1);

    /** A burst that lasts longer than this is the cluster's normal load, and defers nothing. */
    static final Duration MAX_DEFERRAL = Duration.ofSeconds(30);

    private final long[] sendTimes = new long[WRITES];
    private long count;
    private long burstStartedAt;
    private long lastInBurstAt;
    private boolean started;

    void sent(long now) {
        sendTimes[(int) (count++ % WRITES)] = now;
        if (isInBurst(now)) {
            // A pause of up to 2 s does not restart the burst's clock. Otherwise urgent writes that come in waves would
            // defer the others for ever.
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
