package io.merapi.scheduler.cache;

import io.merapi.api.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an object's status will be once our writes have landed. It distinguishes the watch event of our own write from
 * someone else's change. So each change is written once, and again only if it is overwritten or the write fails.
 */
public final class StatusWriteCache<T> {
    private static final int MAX_UNCONFIRMED = 8;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(30));

    private final List<T> unconfirmed = new ArrayList<>();
    private @Nullable T observed;
    private Instant sentAt = Instant.MIN;
    private Instant retryAt = Instant.MIN;
    private int failures;

    public void observe(@Nullable T observedNow) {
        int echo = unconfirmed.indexOf(observedNow);
        boolean changed = !Objects.equals(observedNow, observed);
        if (changed && echo >= 0) {
            unconfirmed.subList(0, echo + 1).clear();
            failures = 0;
        } else if (changed) {
            unconfirmed.clear();
        }
        observed = observedNow;
    }

    public @Nullable T expected() {
        return unconfirmed.isEmpty() ? observed : unconfirmed.getLast();
    }

    /** The earliest time for the next write, if writes are to be this far apart. */
    public Instant nextWrite(Duration spacing) {
        Instant spaced = sentAt.plus(spacing);
        return spaced.isAfter(retryAt) ? spaced : retryAt;
    }

    public void sent(T status, Instant now) {
        if (unconfirmed.size() == MAX_UNCONFIRMED) {
            unconfirmed.removeFirst();
        }
        unconfirmed.add(status);
        sentAt = now;
    }

    public void failed(Instant now) {
        unconfirmed.clear();
        retryAt = now.plus(RETRY.after(++failures));
    }
}
