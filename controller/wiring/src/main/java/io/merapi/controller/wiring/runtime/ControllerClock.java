package io.merapi.controller.wiring.runtime;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;

/** The controller's clock and timers. */
public interface ControllerClock {
    Instant now();

    /** The monotonic clock that watches use to say when they asked the API server. */
    long nanoTime();

    /** Runs the task after the delay. Tasks run one at a time, and may take locks. */
    void after(Duration delay, Runnable task);

    /** Like {@link #after}, for a delay whose only purpose is to gather events. A simulation may shorten it. */
    default void debounce(Duration delay, Runnable task) {
        after(delay, task);
    }

    /** Runs slow work, such as generating an RSA key, where it delays no other task. */
    Executor slow();

    /** Reports an exception that was caught so that other objects could be reconciled. */
    void logFailure(String message, Throwable cause);
}
