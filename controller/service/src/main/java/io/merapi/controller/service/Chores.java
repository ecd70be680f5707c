package io.merapi.controller.service;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Executor;

/** The time, and where work that is put off runs. */
public interface Chores {

    Instant now();

    /** Tasks run one at a time, and may take locks. */
    void after(Duration delay, Runnable task);

    /** For work that nothing else should wait for. */
    Executor slow();

    /** For an exception that was caught, so that other work could go on. */
    void logFailure(String message, Throwable cause);
}
