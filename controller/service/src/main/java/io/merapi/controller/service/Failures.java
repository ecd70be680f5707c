package io.merapi.controller.service;

import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Confines an exception to the object that was being planned. That object gets a Warning event, and is planned again with a back-off. */
final class Failures<K> {
    private static final Backoff RETRY = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(5));

    /** An object that has not failed for this long after its retry is sound or gone. */
    private static final Duration MEMORY = Duration.ofMinutes(1);

    private record Streak(int count, Instant retryAt) {}

    private final Outbox outbox;
    private final Consumer<K> retry;
    private final Map<K, Streak> streaks = new HashMap<>();

    Failures(Outbox outbox, Consumer<K> retry) {
        this.outbox = outbox;
        this.retry = retry;
    }

    /** The object is named in the log, and {@code tell} records the event. */
    void confine(K key, ObjectRef object, Runnable planning, Consumer<EventContent> tell) {
        try {
            planning.run();
        } catch (RuntimeException | StackOverflowError cause) {
            if (scheduleRetry(key)) {
                outbox.logFailure("Planning failed for " + object, cause);
                tell.accept(EventContent.warning(
                        "ControllerError",
                        "the controller failed on it with " + cause.getClass().getSimpleName()
                                + ", and will try again; the controller's log has the stack trace"));
            }
        }
    }

    /** False if one is still to come. News of a busy object can have it planned many times a second, and that is told only once. */
    private synchronized boolean scheduleRetry(K key) {
        Instant now = outbox.now();
        streaks.values().removeIf(streak -> streak.retryAt().plus(MEMORY).isBefore(now));
        Streak before = streaks.get(key);
        if (before != null && before.retryAt().isAfter(now)) {
            return false;
        }
        int count = before == null ? 1 : before.count() + 1;
        streaks.put(key, new Streak(count, now.plus(RETRY.after(count))));
        outbox.after(RETRY.after(count), () -> {
            markDue(key);
            retry.accept(key);
        });
        return true;
    }

    /** Timers do not follow the wall clock, which may have been set back meanwhile. */
    private synchronized void markDue(K key) {
        streaks.computeIfPresent(key, (_, streak) -> new Streak(streak.count(), outbox.now()));
    }
}
