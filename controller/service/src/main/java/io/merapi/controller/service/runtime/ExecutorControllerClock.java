package io.merapi.controller.service.runtime;

import io.merapi.api.Times;
import io.merapi.client.runtime.FatalErrorHandler;
import io.merapi.controller.wiring.runtime.ControllerClock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the controller's timers and reply handlers on one thread, and slow work on another. */
public final class ExecutorControllerClock implements ControllerClock, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ExecutorControllerClock.class);

    private final ScheduledExecutorService timers = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().daemon().name("controller-replies").factory());
    private final ExecutorService slowWork = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("controller-keys").factory());

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void after(Duration delay, Runnable task) {
        if (timers.isShutdown()) {
            return;
        }
        // The executor would keep an exception in a Future that nobody reads.
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException e) {
                LOG.error("A reply or timer could not be handled", e);
            } catch (Error e) {
                FatalErrorHandler.handle(Thread.currentThread(), e);
            }
        };
        var _ = timers.schedule(guarded, Times.nanos(delay), TimeUnit.NANOSECONDS);
    }

    @Override
    public Executor slow() {
        return slowWork;
    }

    @Override
    public void logFailure(String message, Throwable cause) {
        LOG.error("{}", message, cause);
    }

    @Override
    public void close() {
        timers.shutdownNow();
    }
}
