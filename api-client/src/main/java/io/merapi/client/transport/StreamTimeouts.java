package io.merapi.client.transport;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The timeouts that tell a dead watch from one that merely has no events. The API server is asked to end each stream
 * after about 10 seconds, which it does whether or not anything has changed. A stream that neither ends on time nor
 * delivers anything is dead.
 *
 * <p>A fabric8 informer can stop receiving events with no error, until it reconnects 5 to 10 minutes later
 * (https://github.com/fabric8io/kubernetes-client/issues/4781 and
 * https://github.com/fabric8io/kubernetes-client/issues/6379). These timeouts can go when fabric8 detects a dead watch
 * within seconds.
 *
 * @param grace how late the end may be, and how long an overdue stream may deliver nothing
 */
public record StreamTimeouts(int shortestSeconds, int longestSeconds, Duration grace) {
    static final StreamTimeouts DEFAULT = new StreamTimeouts(8, 12, Duration.ofSeconds(5));

    /**
     * Random, so that the watches of a process end at different times. If all connections are lost, one of them notices
     * soon.
     */
    public Duration nextLifetime() {
        return Duration.ofSeconds(ThreadLocalRandom.current().nextInt(shortestSeconds, longestSeconds + 1));
    }
}
