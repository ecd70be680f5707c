package io.merapi.scheduler.usage;

import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.plan.UsageWrite;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One UsageRecord: the use of its period as this scheduler knows it, and what the API server has of that.
 *
 * <p>A record has absolute amounts and the time up to which they count, and depends on no other record. So a write may
 * be repeated, lost or overtaken, and a new scheduler adds exactly the time after the version that it reads.
 */
final class UsageRecordState {
    private final UsageRecordName name;
    private final UsageTable table;

    /** Null if the watch shows no such record. */
    private @Nullable UsageRecordFacts stored;

    /** The time before this was counted by an earlier scheduler. */
    private Instant countFrom;

    /** The end of the latest use that this scheduler has counted. */
    private Instant lastUse = Instant.MIN;

    /** The stored record has all that this scheduler has counted up to this time. */
    private Instant storedThrough = Instant.MIN;

    private @Nullable Instant sentThrough;

    UsageRecordState(UsageRecordName name, HalfLife halfLife) {
        this.name = name;
        this.table = new UsageTable(halfLife);
        this.countFrom = name.start();
    }

    UsageTable table() {
        return table;
    }

    /** Counts the part of the span that is in this record's period and is not in it yet. */
    void add(UsageKey key, UseRate rate, Instant from, Instant to) {
        Instant start = later(from, countFrom);
        Instant end = earlier(to, name.end());
        if (start.isBefore(end)) {
            table.add(key, rate, start, end);
            lastUse = later(lastUse, end);
        }
    }

    boolean isOwnWrite(UsageRecordFacts facts) {
        return sentThrough != null && sentThrough.equals(facts.usage().through());
    }

    /** Unless it is this scheduler's own write, the table must have all use up to now. */
    void observe(UsageRecordFacts facts, UsageRecordFormat format, Instant now) {
        boolean own = isOwnWrite(facts);
        Instant through = facts.usage().through();
        stored = facts;
        sentThrough = null;
        if (through == null) {
            storedThrough = Instant.MIN;
        } else if (facts.usage().isFinal(name)) {
            countFrom = name.end();
            storedThrough = name.end();
            table.keys().clear();
        } else if (own) {
            storedThrough = through;
        } else {
            // The writer's clock may be ahead, but what it counted is past.
            Instant counted = earlier(through, now);
            countFrom = later(countFrom, counted);
            table.raiseTo(format.decode(facts.usage()), counted, now);
            // The table may have pods that the other writer missed, so it is written again if it has any use.
            storedThrough = Instant.MIN;
        }
    }

    /** An administrator deletes a record to reset it, so it is not written back. */
    void deleted() {
        stored = null;
        sentThrough = null;
        lastUse = Instant.MIN;
        storedThrough = Instant.MIN;
        table.keys().clear();
    }

    boolean hasUnstoredUse() {
        return lastUse.isAfter(storedThrough);
    }

    boolean awaitsItsWrite() {
        return sentThrough != null;
    }

    /** Whether its day is over, but the stored record does not say so yet. Until then its rows are kept in memory. */
    boolean canBecomeFinal(Instant now) {
        return !now.isBefore(name.end()) && !table.keys().isEmpty();
    }

    UsageWrite.Save save(UsageRecordFormat format, Instant now) {
        Instant through = earlier(now, name.end());
        sentThrough = through;
        return new UsageWrite.Save(
                name,
                stored == null ? null : stored.resourceVersion(),
                format.shrinkAndEncode(table, through),
                through.equals(name.end()));
    }

    Optional<UsageWrite> deletion() {
        return Optional.ofNullable(stored).map(facts -> new UsageWrite.Delete(facts.ref()));
    }

    private static Instant earlier(Instant first, Instant second) {
        return first.isBefore(second) ? first : second;
    }

    private static Instant later(Instant first, Instant second) {
        return first.isAfter(second) ? first : second;
    }
}
