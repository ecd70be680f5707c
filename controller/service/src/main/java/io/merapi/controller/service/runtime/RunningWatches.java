package io.merapi.controller.service.runtime;

import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchSpec;
import java.util.ArrayList;
import java.util.List;

/** All of the controller's own watches that have been started, so that they can be reconnected and closed together. */
public final class RunningWatches implements AutoCloseable {
    private final ApiServerClient server;
    private final List<Watch<?>> watches = new ArrayList<>();
    private boolean closed;

    public RunningWatches(ApiServerClient server) {
        this.server = server;
    }

    /** Starts the watches, and returns once each has delivered its first list. */
    public void startAndAwait(List<WatchSpec<?>> specs) throws InterruptedException {
        List<Watch<?>> started = specs.stream().<Watch<?>>map(this::open).toList();
        for (Watch<?> watch : started) {
            watch.awaitSynced();
        }
    }

    /** Does nothing once closed, as a watch that is still delivering events may ask for another. */
    public synchronized void start(WatchSpec<?> spec) {
        if (!closed) {
            open(spec);
        }
    }

    private synchronized Watch<?> open(WatchSpec<?> spec) {
        Watch<?> watch = Watch.start(server, spec);
        watches.add(watch);
        return watch;
    }

    /** Whatever cut one connection has probably cut the others, and resuming a watch costs little. */
    public synchronized void reconnectAll() {
        watches.forEach(Watch::reconnect);
    }

    @Override
    public synchronized void close() {
        closed = true;
        watches.forEach(Watch::close);
    }
}
