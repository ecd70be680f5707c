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
 * The changes to one owner's objects that the watches have not shown yet, and the failures that hold others back. Losing
 * it is harmless: names are fixed and writes carry preconditions, so a repeated change has no second effect.
 */
public final class Expectations<C extends PlannedWrite> {
    /** An answered change that stays unseen for this long casts doubt on the watch. */
    public static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static final Backoff RETRY = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(30));
    private static final int FAILURES_BEFORE_REPORT = 3;

    private record FailureStreak(int count, boolean reported, String message, Instant retryAt) {}

    private final Map<String, C> pending = new HashMap<>();
    private final Map<String, Instant> repliedAt = new HashMap<>();
    private final Map<String, FailureStreak> failureStreaks = new HashMap<>();
    private final Map<String, Integer> successes = new HashMap<>();

    public void expect(C write) {
        pending.put(write.key(), write);
        repliedAt.remove(write.key());
    }

    /** Returns the server's words when this answer is the one that makes a trouble worth telling. */
    @SuppressWarnings("ReferenceEquality")
    public Optional<String> onReply(C write, WriteOutcome writeOutcome, Instant now) {
        // The watch may be quicker than the reply, and the key may even have a new change under way.
        boolean current = pending.get(write.key()) == write;
        return switch (writeOutcome.kind()) {
            case ACCEPTED, STALE -> {
                failureStreaks.remove(write.backoffKey());
                successes.merge(write.backoffKey(), 1, Integer::sum);
                if (current) {
                    repliedAt.put(write.key(), now);
                }
                yield Optional.empty();
            }
            case EXISTS -> current ? recordFailure(write, write.key(), writeOutcome, now) : Optional.empty();
            case FAILED, REFUSED ->
                current ? recordFailure(write, write.backoffKey(), writeOutcome, now) : Optional.empty();
        };
    }

    private Optional<String> recordFailure(C write, String backoffKey, WriteOutcome writeOutcome, Instant now) {
        pending.remove(write.key());
        successes.remove(backoffKey);
        FailureStreak before = failureStreaks.get(backoffKey);
        if (before != null && now.isBefore(before.retryAt())) {
            // The rest of a batch that fails together counts once.
            return Optional.empty();
        }
        int failures = before == null ? 1 : before.count() + 1;
        boolean told = before != null && before.reported();
        boolean tell = told || writeOutcome.kind() == WriteOutcome.Kind.REFUSED || failures >= FAILURES_BEFORE_REPORT;
        failureStreaks.put(
                backoffKey, new FailureStreak(failures, tell, writeOutcome.message(), now.plus(RETRY.after(failures))));
        return tell && !told ? Optional.of(writeOutcome.message()) : Optional.empty();
    }

    /** The watch has shown news of this key, or its change was never sent. Says whether one was under way. */
    public boolean clear(String key) {
        repliedAt.remove(key);
        failureStreaks.remove(key);
        return pending.remove(key) != null;
    }

    /** Gives up on the changes that the watch should have shown by now, and returns them. */
    public List<C> expire(Instant now) {
        List<C> overdue = repliedAt.entrySet().stream()
                .filter(answer -> answer.getValue().plus(TIMEOUT).isBefore(now))
                .map(answer -> requireNonNull(pending.get(answer.getKey())))
                .toList();
        overdue.forEach(write -> clear(write.key()));
        return overdue;
    }

    /** For when the cause of the failures may have gone. */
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

    /** Successes since the subject last failed. */
    public int consecutiveSuccesses(String backoffKey) {
        return successes.getOrDefault(backoffKey, 0);
    }

    /** Why the subject's changes fail. It stands through retries, until one succeeds. */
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
