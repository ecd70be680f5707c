package io.merapi.client.transport;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Sends requests and runs timers. It is all the I/O that writes need, so the in-memory cluster can replace it. */
public interface Transport {
    /** How long a request may take, unless its caller has less time. */
    Duration DEADLINE = Duration.ofSeconds(15);

    /** Sends the request once. The future never completes exceptionally, and never before this method has returned. */
    CompletableFuture<Reply> send(Request request, Duration deadline);

    /** Runs a short task after a delay. */
    void after(Duration delay, Runnable task);

    /** As {@link System#nanoTime}. */
    long nanoTime();
}
