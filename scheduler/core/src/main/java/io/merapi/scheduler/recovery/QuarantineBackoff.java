package io.merapi.scheduler.recovery;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** When each gang or object that is set aside is tried again. A try that fails costs a new model, so tries are rationed. */
final class QuarantineBackoff {
    private static final Backoff UNCHANGED = new Backoff(Duration.ofSeconds(30), Duration.ofMinutes(30));
    private static final Backoff CHANGED = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));
    private static final Duration MIN_RETRY_SPACING = Duration.ofMillis(100);

    /** Several times what it takes to put one object in a new model. */
    private static final Duration PAUSE_PER_OBJECT = Duration.ofNanos(100_000);

    /** A try may succeed and the gang fail again later, as when it fails only while it is placed. */
    private static final Duration FORGET_AFTER = Duration.ofHours(1);

    private record FailureCount(int count, Instant last) {}

    private final Map<ObjectKey, FailureCount> failures = new HashMap<>();
    private final Map<ObjectKey, Instant> dueAt = new LinkedHashMap<>();
    private Instant pausedUntil = Instant.MIN;

    void failed(ObjectKey subject, Instant now) {
        failures.entrySet()
                .removeIf(old -> !dueAt.containsKey(old.getKey())
                        && old.getValue().last().plus(FORGET_AFTER).isBefore(now));
        FailureCount all =
                failures.merge(subject, new FailureCount(1, now), (old, _) -> new FailureCount(old.count() + 1, now));
        dueAt.put(subject, now.plus(UNCHANGED.after(all.count())));
    }

    void changed(ObjectKey subject) {
        FailureCount all = failures.get(subject);
        if (all != null) {
            dueAt.replace(subject, all.last().plus(CHANGED.after(all.count())));
        }
    }

    /** Keeps the building of models to a fraction of the time. */
    void pauseAfterBuilding(long objects, Instant now) {
        pausedUntil = now.plus(PAUSE_PER_OBJECT.multipliedBy(objects));
    }

    /** One at a time, so that a failure can be put down to it. */
    @Nullable
    ObjectKey takeDue(Instant now) {
        if (nextRetryAt().filter(time -> !time.isAfter(now)).isEmpty()) {
            return null;
        }
        ObjectKey subject = dueAt.entrySet().stream()
                .min(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
        dueAt.remove(subject);
        pausedUntil = now.plus(MIN_RETRY_SPACING);
        return subject;
    }

    Optional<Instant> nextRetryAt() {
        return dueAt.values().stream()
                .min(Comparator.naturalOrder())
                .map(time -> time.isBefore(pausedUntil) ? pausedUntil : time);
    }
}
