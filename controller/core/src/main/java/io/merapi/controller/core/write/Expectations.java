package io.merapi.controller.core.write;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the writes that have been sent but not yet seen through a watch, so that a stale cache does not cause them
 * again. It is named after the expectations of kube-controller-manager. It also keeps the back-off of failed writes.
 *
 * <p>Losing this state is harmless: names are deterministic and writes have preconditions, so a repeated write has no
 * second effect.
 */
public final class Expectations<C extends PlannedWrite> {
    /** If a write is not seen this long after its reply, the watch is assumed to be broken. */
    public static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static final Backoff RETRY = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(30));
    private static final int FAILURES_BEFORE_REPORT = 3;

    /** The consecutive failures of the writes with one back-off key. */
    private record FailureStreak(int count, boolean reported, String message, Instant retryAt) {}

    private final Map<String, C> pending = new HashMap<>();
    private final Map<String, Instant> repliedAt = new HashMap<>();
    private final Map<String, FailureStreak> failureStreaks = new HashMap<>();
    private final Map<String, Integer> successes = new HashMap<>();

    public void expect(C write) {
        pending.put(write.key(), write);
        repliedAt.remove(write.key());
    }

    /**
     * Records the reply. Returns the API server's message once, when the failure should be reported: at the first
     * refusal, or at the third transient failure in a row.
     */
    @SuppressWarnings("ReferenceEquality")
    public Optional<String> onReply(C write, WriteOutcome outcome, Instant now) {
        // The watch event may arrive before the reply, and a newer write to the same key may already be pending.
        boolean current = pending.get(write.key()) == write;
        return switch (outcome.kind()) {
            case ACCEPTED, STALE -> {
                failureStreaks.remove(write.backoffKey());
                successes.merge(write.backoffKey(), 1, Integer::sum);
                if (current) {
                    repliedAt.put(write.key(), now);
                }
                yield Optional.empty();
            }
            case EXISTS -> current ? recordFailure(write, write.key(), outcome, now) : Optional.empty();
            case FAILED, REFUSED -> current ? recordFailure(write, write.backoffKey(), outcome, now) : Optional.empty();
        };
    }

    private Optional<String> recordFailure(C write, String backoffKey, WriteOutcome outcome, Instant now) {
        pending.remove(write.key());
        successes.remove(backoffKey);
        FailureStreak before = failureStreaks.get(backoffKey);
        if (before != null && now.isBefore(before.retryAt())) {
            // The rest of a batch that fails together counts once.
            return Optional.empty();
        }
        int failures = before == null ? 1 : before.count() + 1;
        boolean alreadyReported = before != null && before.reported();
        boolean report =
                alreadyReported || outcome.kind() == WriteOutcome.Kind.REFUSED || failures >= FAILURES_BEFORE_REPORT;
        failureStreaks.put(
                backoffKey, new FailureStreak(failures, report, outcome.message(), now.plus(RETRY.after(failures))));
        return report && !alreadyReported ? Optional.of(outcome.message()) : Optional.empty();
    }

    /** To be called when a watch shows the object, or the write was cancelled. Returns whether a write was pending. */
    public boolean clear(String key) {
        repliedAt.remove(key);
        failureStreaks.remove(key);
        return pending.remove(key) != null;
    }

    /** Drops the writes that have not been seen within {@link #TIMEOUT} of their reply, and returns them. */
    public List<C> expire(Instant now) {
        List<C> overdue = repliedAt.entrySet().stream()
                .filter(reply -> reply.getValue().plus(TIMEOUT).isBefore(now))
                .map(reply -> requireNonNull(pending.get(reply.getKey())))
                .toList();
        overdue.forEach(write -> clear(write.key()));
        return overdue;
    }

    /** Allows all failed writes to be retried at once, for when their cause may have been fixed. */
    public void resetBackoff() {
        failureStreaks.clear();
    }

    public Collection<C> pending() {
        return Collections.unmodifiableCollection(pending.values());
    }

    public @Nullable C pending(String key) {
        return pending.get(key);
    }

    public boolean allows(C write, Instant now) {
        return !pending.containsKey(write.key())
                && !isBackingOff(write.key(), now)
                && !isBackingOff(write.backoffKey(), now);
    }

    public boolean isBackingOff(String backoffKey, Instant now) {
        FailureStreak streak = failureStreaks.get(backoffKey);
        return streak != null && now.isBefore(streak.retryAt());
    }

    /** The number of successful writes with this back-off key since its last failure. */
    public int consecutiveSuccesses(String backoffKey) {
        return successes.getOrDefault(backoffKey, 0);
    }

    /** The reported failure of the writes with this back-off key. It stays during retries, until one succeeds. */
    public Optional<String> failureMessage(String backoffKey) {
        return Optional.ofNullable(failureStreaks.get(backoffKey))
                .filter(FailureStreak::reported)
                .map(FailureStreak::message);
    }

    public Optional<Instant> retryAt(String backoffKey) {
        return Optional.ofNullable(failureStreaks.get(backoffKey)).map(FailureStreak::retryAt);
    }

    public Optional<Instant> nextRetry(Instant now) {
        return failureStreaks.values().stream()
                .map(FailureStreak::retryAt)
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }
}
