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

/**
 * Decides when each quarantined subject is tried again: after 30 s at first, or after 1 s if it has changed. A retry
 * that fails costs a rebuild of the cache, so the delays double.
 */
final class QuarantineBackoff {
    private static final Backoff UNCHANGED = new Backoff(Duration.ofSeconds(30), Duration.ofMinutes(30));
    private static final Backoff CHANGED = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));
    private static final Duration MIN_RETRY_SPACING = Duration.ofMillis(100);

    /** Several times as long as it takes to add one object to a new cache. */
    private static final Duration PAUSE_PER_OBJECT = Duration.ofNanos(100_000);

    /**
     * Failures are remembered after a successful retry, because a gang may fail again later, such as when it is next
     * placed.
     */
    private static final Duration FORGET_AFTER = Duration.ofHours(1);

    private record FailureCount(int count, Instant last) {}

    private final Map<ObjectIdentity, FailureCount> failures = new HashMap<>();
    private final Map<ObjectIdentity, Instant> dueAt = new LinkedHashMap<>();
    private Instant pausedUntil = Instant.MIN;

    void failed(ObjectIdentity subject, Instant now) {
        failures.entrySet()
                .removeIf(old -> !dueAt.containsKey(old.getKey())
                        && old.getValue().last().plus(FORGET_AFTER).isBefore(now));
        FailureCount all =
                failures.merge(subject, new FailureCount(1, now), (old, _) -> new FailureCount(old.count() + 1, now));
        dueAt.put(subject, now.plus(UNCHANGED.after(all.count())));
    }

    void changed(ObjectIdentity subject) {
        FailureCount all = failures.get(subject);
        if (all != null) {
            dueAt.replace(subject, all.last().plus(CHANGED.after(all.count())));
        }
    }

    /**
     * Delays retries in proportion to the last rebuild, so that rebuilding takes only a fraction of the scheduler's
     * time.
     */
    void pauseAfterBuilding(long objects, Instant now) {
        pausedUntil = now.plus(PAUSE_PER_OBJECT.multipliedBy(objects));
    }

    /** Returns one subject at a time, so that a new failure can be blamed on it. */
    @Nullable
    ObjectIdentity takeDue(Instant now) {
        if (nextRetryAt().filter(time -> !time.isAfter(now)).isEmpty()) {
            return null;
        }
        ObjectIdentity subject = dueAt.entrySet().stream()
                .min(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
        dueAt.remove(subject);
        pausedUntil = now.plus(MIN_RETRY_SPACING);
        return subject;
    }

    Optional<Instant> nextRetryAt() {
        if (dueAt.isEmpty()) {
            return Optional.empty();
        }
        return dueAt.values().stream()
                .min(Comparator.naturalOrder())
                .map(time -> time.isBefore(pausedUntil) ? pausedUntil : time);
    }
}
