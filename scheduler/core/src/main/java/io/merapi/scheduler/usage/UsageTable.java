package io.merapi.scheduler.usage;

import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.UsageKey;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The use that each key has had. A row decays only when it is added to or read. */
final class UsageTable {
    record Row(UseAmounts amounts, Instant asOf) {
        static final Row NONE = new Row(UseAmounts.NONE, Instant.EPOCH);
    }

    private final Map<UsageKey, Row> rows = new LinkedHashMap<>();
    private HalfLife halfLife;

    UsageTable(HalfLife halfLife) {
        this.halfLife = halfLife;
    }

    HalfLife halfLife() {
        return halfLife;
    }

    /** The new half-life applies from now on. */
    void setHalfLife(HalfLife next, Instant now) {
        rows.replaceAll((_, row) -> new Row(at(row, now), now));
        halfLife = next;
    }

    Row get(UsageKey key) {
        return rows.getOrDefault(key, Row.NONE);
    }

    /** Removing a key from this set removes its row. */
    Set<UsageKey> keys() {
        return rows.keySet();
    }

    Map<UsageKey, UseAmounts> at(Instant now) {
        Map<UsageKey, UseAmounts> amounts = new LinkedHashMap<>();
        rows.forEach((key, row) -> amounts.put(key, at(row, now)));
        return amounts;
    }

    private UseAmounts at(Row row, Instant time) {
        return row.amounts().times(halfLife.remaining(row.asOf(), time));
    }

    void add(UsageKey key, UseRate rate, Instant from, Instant to) {
        add(key, UseAmounts.of(rate, halfLife.weightedSeconds(from, to)), to);
    }

    void add(UsageKey key, UseAmounts amounts, Instant asOf) {
        rows.merge(key, new Row(amounts, asOf), (first, second) -> {
            Instant later = first.asOf().isAfter(second.asOf()) ? first.asOf() : second.asOf();
            return new Row(at(first, later).plus(at(second, later)), later);
        });
    }

    /** Stops counting the user by name. The queue's total stays the same. */
    void moveToOthers(UsageKey key) {
        Row row = rows.remove(key);
        if (row != null) {
            add(UsageKey.othersIn(key.queue()), row.amounts(), row.asOf());
        }
    }

    /**
     * Takes in another scheduler's count of the same period. Either count may have missed some pods, so the larger one
     * is the better, and their sum would count pods twice. Each queue's total becomes the larger of the two, also if
     * they have a user by name in one and among the others in the other.
     */
    void raiseTo(Map<UsageKey, UseAmounts> theirs, Instant asOf, Instant now) {
        Map<UsageKey, UseAmounts> ours = at(now);
        Map<UsageKey, UseAmounts> theirsNow = new LinkedHashMap<>();
        Map<UsageKey, UseAmounts> gains = new LinkedHashMap<>();
        theirs.forEach((key, amounts) -> theirsNow.put(key, amounts.times(halfLife.remaining(asOf, now))));
        theirsNow.forEach(
                (key, amounts) -> gains.put(key, amounts.excessOver(ours.getOrDefault(key, UseAmounts.NONE))));
        Map<String, UseAmounts> ourTotals = byQueue(ours);
        Map<String, UseAmounts> theirTotals = byQueue(theirsNow);
        Map<String, UseAmounts> totalGains = byQueue(gains);
        gains.forEach((key, gain) -> {
            UseAmounts allowed = theirTotals
                    .getOrDefault(key.queue(), UseAmounts.NONE)
                    .excessOver(ourTotals.getOrDefault(key.queue(), UseAmounts.NONE));
            UseAmounts wanted = totalGains.getOrDefault(key.queue(), gain);
            add(
                    key,
                    UseAmounts.of(
                            gain.end(),
                            resource -> gain.get(resource) == 0
                                    ? 0
                                    : gain.get(resource) * (allowed.get(resource) / wanted.get(resource))),
                    now);
        });
    }

    private static Map<String, UseAmounts> byQueue(Map<UsageKey, UseAmounts> amounts) {
        Map<String, UseAmounts> totals = new HashMap<>();
        amounts.forEach((key, each) -> totals.merge(key.queue(), each, UseAmounts::plus));
        return totals;
    }
}
