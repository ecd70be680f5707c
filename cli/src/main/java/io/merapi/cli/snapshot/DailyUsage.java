package io.merapi.cli.snapshot;

import io.merapi.api.usage.UsageRecordName;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The daily totals that a snapshot has for kubectl merapi usage.
 *
 * @param leftOutThrough the latest day that is missing, as are all before it, or null if none is
 */
record DailyUsage(List<StoredObject> records, @Nullable LocalDate leftOutThrough) {
    /** Takes whole weeks, newest first, until they pass {@code maxChars}. {@code days} lists from a first to a last day. */
    static DailyUsage collect(
            Instant now,
            long maxChars,
            BiFunction<LocalDate, LocalDate, List<StoredObject>> days,
            Consumer<String> warn) {
        List<StoredObject> records = new ArrayList<>();
        LocalDate oldest = UsageRecordName.oldestRetained(now);
        long chars = 0;
        for (LocalDate last = UsageRecordName.dayOf(now); !last.isBefore(oldest); last = last.minusWeeks(1)) {
            List<StoredObject> week;
            try {
                week = days.apply(last.minusDays(6), last);
            } catch (ApiStatusException e) {
                // The listing of the cluster has already said so if the records are hidden.
                if (e.isNotFound() || e.isForbidden()) {
                    return new DailyUsage(records, e.isForbidden() ? last : null);
                }
                throw e;
            }
            if (chars > maxChars && !week.isEmpty()) {
                warn.accept("the usage of " + last + " and earlier days is left out, because the records are large");
                return new DailyUsage(records, last);
            }
            chars += week.stream()
                    .mapToLong(each -> each.json().toString().length())
                    .sum();
            records.addAll(week);
        }
        return new DailyUsage(records, null);
    }
}
