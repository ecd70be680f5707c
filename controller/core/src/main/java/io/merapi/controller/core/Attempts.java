package io.merapi.controller.core;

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
public final class Attempts<C extends Change> {
    /** An answered change that stays unseen for this long casts doubt on the watch. */
    public static final Duration SHOW_DEADLINE = Duration.ofSeconds(30);

    private static final Backoff RETRY = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(30));
    private static final int FAILURES_WORTH_TELLING = 3;

    private record Setback(int failures, boolean worthTelling, String message, Instant retryAt) {}

    private final Map<String, C> open = new HashMap<>();
    private final Map<String, Instant> answeredAt = new HashMap<>();
    private final Map<String, Setback> setbacks = new HashMap<>();
    private final Map<String, Integer> streaks = new HashMap<>();

    public void begin(C change) {
        open.put(change.key(), change);
        answeredAt.remove(change.key());
    }

    /** Returns the server's words when this answer is the one that makes a trouble worth telling. */
    @SuppressWarnings("ReferenceEquality")
    public Optional<String> answered(C change, Outcome outcome, Instant now) {
        // The watch may be quicker than the reply, and the key may even have a new change under way.
        boolean current = open.get(change.key()) == change;
        return switch (outcome.kind()) {
            case ACCEPTED, OVERTAKEN -> {
                setbacks.remove(change.subject());
                streaks.merge(change.subject(), 1, Integer::sum);
                if (current) {
                    answeredAt.put(change.key(), now);
                }
                yield Optional.empty();
            }
            case EXISTS -> current ? setBack(change, change.key(), outcome, now) : Optional.empty();
            case FAILED, REFUSED -> current ? setBack(change, change.subject(), outcome, now) : Optional.empty();
        };
    }

    private Optional<String> setBack(C change, String subject, Outcome outcome, Instant now) {
        open.remove(change.key());
        streaks.remove(subject);
        Setback before = setbacks.get(subject);
        if (before != null && now.isBefore(before.retryAt())) {
            // The rest of a batch that fails together counts once.
            return Optional.empty();
        }
        int failures = before == null ? 1 : before.failures() + 1;
        boolean told = before != null && before.worthTelling();
        boolean tell = told || outcome.kind() == Outcome.Kind.REFUSED || failures >= FAILURES_WORTH_TELLING;
        setbacks.put(subject, new Setback(failures, tell, outcome.message(), now.plus(RETRY.after(failures))));
        return tell && !told ? Optional.of(outcome.message()) : Optional.empty();
    }

    /** The watch has shown news of this key, or its change was never sent. Says whether one was under way. */
    public boolean close(String key) {
        answeredAt.remove(key);
        setbacks.remove(key);
        return open.remove(key) != null;
    }

    /** Gives up on the changes that the watch should have shown by now, and returns them. */
    public List<C> expire(Instant now) {
        List<C> overdue = answeredAt.entrySet().stream()
                .filter(answer -> answer.getValue().plus(SHOW_DEADLINE).isBefore(now))
                .map(answer -> requireNonNull(open.get(answer.getKey())))
                .toList();
        overdue.forEach(change -> close(change.key()));
        return overdue;
    }

    /** For when the cause of the failures may have gone. */
    public void forgive() {
        setbacks.clear();
    }

    public Collection<C> underWay() {
        return Collections.unmodifiableCollection(open.values());
    }

    public @Nullable C underWay(String key) {
        return open.get(key);
    }

    public boolean allows(C change, Instant now) {
        return !open.containsKey(change.key()) && !backingOff(change.key(), now) && !backingOff(change.subject(), now);
    }

    public boolean backingOff(String subject, Instant now) {
        Setback setback = setbacks.get(subject);
        return setback != null && now.isBefore(setback.retryAt());
    }

    /** Successes since the subject last failed. */
    public int streak(String subject) {
        return streaks.getOrDefault(subject, 0);
    }

    /** Why the subject's changes fail. It stands through retries, until one succeeds. */
    public Optional<String> trouble(String subject) {
        return Optional.ofNullable(setbacks.get(subject))
                .filter(Setback::worthTelling)
                .map(Setback::message);
    }

    public Optional<Instant> retryAt(String subject) {
        return Optional.ofNullable(setbacks.get(subject)).map(Setback::retryAt);
    }

    public Optional<Instant> nextRetry(Instant now) {
        return setbacks.values().stream()
                .map(Setback::retryAt)
                .filter(now::isBefore)
                .min(Comparator.naturalOrder());
    }
}
