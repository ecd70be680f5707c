package io.merapi.controller.service;

import io.merapi.api.Times;
import io.merapi.client.runtime.FatalErrorHandler;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs chores on two threads of its own. */
final class ChoreThreads implements Chores, AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(ChoreThreads.class);

    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("controller-replies").factory());
    private final ExecutorService slowThread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("controller-keys").factory());

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public void after(Duration delay, Runnable task) {
        if (thread.isShutdown()) {
            return;
        }
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.error("A reply or timer could not be handled", e);
            } catch (Error e) {
                FatalErrorHandler.handle(Thread.currentThread(), e);
            }
        };
        var _ = thread.schedule(guarded, Times.nanos(delay), TimeUnit.NANOSECONDS);
    }

    @Override
    public Executor slow() {
        return slowThread;
    }

    @Override
    public void logFailure(String message, Throwable cause) {
        LOG.error("{}", message, cause);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
