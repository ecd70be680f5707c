package io.merapi.scheduler.usage;

import io.merapi.api.Backoff;
import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.scheduler.plan.UsageWrite;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The records of the queues and users with one {@link UsageKey#shard}, and when they are next written. */
final class UsageShard {
    /** A new scheduler cannot count a pod that has been deleted, so a start or an end is written soon. */
    private static final Duration AFTER_CHANGE = Duration.ofMinutes(1);

    private static final Duration WHILE_RUNNING = Duration.ofMinutes(5);
    private static final Backoff RETRY = new Backoff(Duration.ofMinutes(1), Duration.ofMinutes(5));

    private final int number;
    private final UsageRecordState decayed;
    private final NavigableMap<LocalDate, UsageRecordState> days = new TreeMap<>();
    private final RunningUse running;

    private @Nullable Instant dueAt;

    /** While the watch has not shown the last writes: when they are repeated. */
    private @Nullable Instant retryAt;

    private int attempts;

    /** {@code counters} gets the use from now on, but none that is filled in for the past. */
    UsageShard(int number, RunningUse.Sink counters) {
        this.number = number;
        this.decayed = new UsageRecordState(new UsageRecordName(null, number), HalfLife.DEFAULT);
        this.running = new RunningUse((key, rate, from, to) -> {
            add(key, rate, from, to, to);
            counters.add(key, rate, from, to);
        });
    }

    RunningUse running() {
        return running;
    }

    UsageTable decayed() {
        return decayed.table();
    }

    /** The record of that day, or with null the one with the decayed figures. */
    UsageRecordState record(@Nullable LocalDate day) {
        return day == null
                ? decayed
                : days.computeIfAbsent(day, _ -> new UsageRecordState(new UsageRecordName(day, number), HalfLife.NONE));
    }

    void add(UsageKey key, UseRate rate, Instant from, Instant to, Instant now) {
        decayed.add(key, rate, from, to);
        LocalDate first = UsageRecordName.dayOf(from);
        LocalDate oldest = UsageRecordName.oldestRetained(now);
        LocalDate last = UsageRecordName.dayOf(to);
        for (LocalDate day = first.isBefore(oldest) ? oldest : first; !day.isAfter(last); day = day.plusDays(1)) {
            record(day).add(key, rate, from, to);
        }
    }

    void changed(Instant now) {
        dueAt = earlier(dueAt, now.plus(AFTER_CHANGE));
    }

    /** What a new scheduler has filled in is written at once, so that one that keeps crashing still records it. */
    void filledIn(Instant now) {
        if (records().anyMatch(UsageRecordState::hasUnstoredUse)) {
            dueAt = now;
        }
    }

    /** Called after a record has been read. */
    void reviewTimers(Instant now) {
        if (records().noneMatch(UsageRecordState::awaitsItsWrite)) {
            retryAt = null;
            attempts = 0;
        }
        if (dueAt == null && retryAt == null && records().anyMatch(UsageRecordState::hasUnstoredUse)) {
            changed(now);
        }
    }

    @Nullable
    Instant dueAt() {
        return earlier(dueAt, retryAt);
    }

    /** Returns the records to write, and sets the timers for the next time. */
    List<UsageWrite> save(UsageRecordFormat format, Instant now) {
        restartTimers(now);
        running.countUntil(now);
        days.headMap(UsageRecordName.oldestRetained(now))
                .values()
                .removeIf(day -> day.deletion().isEmpty());
        List<UsageWrite> writes = new ArrayList<>();
        if (records().anyMatch(UsageRecordState::hasUnstoredUse)) {
            Stream.concat(days.tailMap(UsageRecordName.oldestRetained(now)).values().stream(), Stream.of(decayed))
                    .filter(each -> each.hasUnstoredUse() || each.canBecomeFinal(now))
                    .forEach(each -> writes.add(each.save(format, now)));
        }
        retryAt = writes.isEmpty() ? null : now.plus(RETRY.after(++attempts));
        return writes;
    }

    /** Takes the place of {@link #save} while the API server has no such kind, and keeps the memory bounded. */
    void shrink(UsageRecordFormat format, Instant now) {
        restartTimers(now);
        running.countUntil(now);
        days.headMap(UsageRecordName.dayOf(now)).clear();
        records().forEach(each -> format.shrinkAndEncode(each.table(), now));
    }

    /** Comes first, so that a shard that throws is not due again at once. */
    private void restartTimers(Instant now) {
        dueAt = running.keys().isEmpty() ? null : now.plus(WHILE_RUNNING);
        retryAt = null;
    }

    Stream<UsageWrite> expired(Instant now) {
        return days.headMap(UsageRecordName.oldestRetained(now)).values().stream()
                .flatMap(day -> day.deletion().stream());
    }

    private Stream<UsageRecordState> records() {
        return Stream.concat(Stream.of(decayed), days.values().stream());
    }

    static @Nullable Instant earlier(@Nullable Instant first, @Nullable Instant second) {
        return first == null || (second != null && second.isBefore(first)) ? second : first;
    }
}
