package io.merapi.scheduler.usage;

import io.merapi.api.usage.UsageKey;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * What each key uses now. The time that has passed is counted only when its rate changes or a record is written, so a
 * pod that just runs costs nothing.
 */
final class RunningUse {
    /** Receives each span of time once. */
    interface Sink {
        void add(UsageKey key, UseRate rate, Instant from, Instant to);
    }

    /** The time from {@code since} on has not been given to the sink yet. */
    record Row(UseRate rate, Instant since) {
        static final Row NONE = new Row(UseRate.NONE, Instant.EPOCH);
    }

    private final Map<UsageKey, Row> rows = new LinkedHashMap<>();
    private final Sink sink;

    RunningUse(Sink sink) {
        this.sink = sink;
    }

    Row get(UsageKey key) {
        return rows.getOrDefault(key, Row.NONE);
    }

    Set<UsageKey> keys() {
        return rows.keySet();
    }

    void change(UsageKey key, UseRate rate, int sign, Instant now) {
        Row counted = countUntil(key, get(key), now);
        UseRate next = counted.rate().plus(rate, sign);
        if (next.equals(UseRate.NONE)) {
            rows.remove(key);
        } else {
            rows.put(key, new Row(next, counted.since()));
        }
    }

    void countUntil(Instant now) {
        rows.replaceAll((key, row) -> countUntil(key, row, now));
    }

    private Row countUntil(UsageKey key, Row row, Instant now) {
        if (!now.isAfter(row.since())) {
            return row;
        }
        if (!row.rate().equals(UseRate.NONE)) {
            sink.add(key, row.rate(), row.since(), now);
        }
        return new Row(row.rate(), now);
    }
}
