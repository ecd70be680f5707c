package io.merapi.client.transport;

import io.merapi.client.write.Writer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** All that a {@link Writer} needs of the world: the API server, and time. */
public interface Transport {
    /** How long a request may take, unless its caller has less time. */
    Duration DEADLINE = Duration.ofSeconds(15);

    /** Sends once. Never completes exceptionally, and not on the caller's stack. */
    CompletableFuture<Reply> send(Request request, Duration deadline);

    /** Runs a short task later. */
    void after(Duration delay, Runnable task);

    /** As {@link System#nanoTime}. */
    long nanoTime();
}
