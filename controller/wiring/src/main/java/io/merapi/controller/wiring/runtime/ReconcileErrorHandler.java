package io.merapi.controller.wiring.runtime;

import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Keeps an exception from affecting anything but the object that was being reconciled. That object gets a Warning
 * event, and is reconciled again with a back-off from 1 s to 5 minutes.
 */
public final class ReconcileErrorHandler<K> {
    private static final Backoff RETRY = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));

    /**
     * An object that has not failed again this long after its retry has been fixed or deleted, so its back-off is
     * reset.
     */
    private static final Duration RESET_AFTER = Duration.ofMinutes(1);

    private record RetryState(int failures, Instant retryAt) {}

    private final ControllerClock tasks;
    private final Consumer<K> retry;
    private final Map<K, RetryState> retries = new HashMap<>();

    public ReconcileErrorHandler(ControllerClock tasks, Consumer<K> retry) {
        this.tasks = tasks;
        this.retry = retry;
    }

    /** Returns the result of {@code reconcile}, which is when to run it again, or empty if it threw. */
    public Optional<Instant> run(
            K key, ObjectRef object, Supplier<Optional<Instant>> reconcile, Consumer<EventContent> recordEvent) {
        try {
            return reconcile.get();
        } catch (RuntimeException | StackOverflowError cause) {
            if (scheduleRetry(key)) {
                tasks.logFailure(ObjectLog.oneLine("Planning failed for " + object), cause);
                recordEvent.accept(EventContent.warning(
                        "ControllerError",
                        "the controller failed on it with " + cause.getClass().getSimpleName()
                                + ", and will try again; the controller's log has the stack trace"));
            }
            return Optional.empty();
        }
    }

    /**
     * Returns false if a retry is already scheduled. A busy object can fail many times a second, and is reported once
     * for each retry.
     */
    private synchronized boolean scheduleRetry(K key) {
        Instant now = tasks.now();
        retries.values().removeIf(state -> state.retryAt().plus(RESET_AFTER).isBefore(now));
        RetryState before = retries.get(key);
        if (before != null && before.retryAt().isAfter(now)) {
            return false;
        }
        int failures = before == null ? 1 : before.failures() + 1;
        retries.put(key, new RetryState(failures, now.plus(RETRY.after(failures))));
        tasks.after(RETRY.after(failures), () -> {
            markDue(key);
            retry.accept(key);
        });
        return true;
    }

    /**
     * Timers do not follow the wall clock. If that was set back, the retry would otherwise still look scheduled when it
     * runs.
     */
    private synchronized void markDue(K key) {
        retries.computeIfPresent(key, (_, state) -> new RetryState(state.failures(), tasks.now()));
    }
}
