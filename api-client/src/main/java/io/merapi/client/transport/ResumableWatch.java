package io.merapi.client.transport;

import java.util.concurrent.CountDownLatch;

/**
 * What an {@link ApiServerClient} needs of its running watches, in order to reconnect them or to wait for them all at
 * once.
 */
public interface ResumableWatch {
    /** Resumes on a new connection, from the last resourceVersion that was delivered. */
    void reconnect();

    /** Returns a latch that opens when the watch has delivered every write made before that {@link System#nanoTime}. */
    CountDownLatch catchUp(long since);
}
