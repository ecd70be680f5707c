package io.merapi.api.usage;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of a UsageRecord: {@code 2026-03-01-5} has the totals of shard 5 on that day, and {@code decayed-5} has its
 * decayed figures.
 *
 * @param day in UTC, or null for the decayed figures
 */
public record UsageRecordName(@Nullable LocalDate day, int shard) {
    /** The pairs of queue and user are spread over this many records. Changing it would split their history. */
    public static final int SHARDS = 8;

    /** How many days before today are kept. */
    public static final int RETAINED_DAYS = 90;

    /** The label with a record's {@link #period}, so that a reader can list only the records that it needs. */
    public static final String PERIOD_LABEL = "merapi.io/usage-period";

    /** The label of a record that has the whole of its day, so that the scheduler need not read it. */
    public static final String FINAL_LABEL = "merapi.io/usage-final";

    public static final String DECAYED = "decayed";

    private static final Pattern SYNTAX = Pattern.compile("(" + DECAYED + "|\\d{4}-\\d\\d-\\d\\d)-([0-7])");

    /** Empty for a name that the scheduler never gives a record. */
    public static Optional<UsageRecordName> parse(String name) {
        Matcher parts = SYNTAX.matcher(name);
        if (!parts.matches()) {
            return Optional.empty();
        }
        try {
            return Optional.of(new UsageRecordName(
                    parts.group(1).equals(DECAYED) ? null : LocalDate.parse(parts.group(1)),
                    Integer.parseInt(parts.group(2))));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    public static LocalDate dayOf(Instant time) {
        return LocalDate.ofInstant(time, ZoneOffset.UTC);
    }

    public static Instant startOf(LocalDate day) {
        return day.atStartOfDay().toInstant(ZoneOffset.UTC);
    }

    public static LocalDate oldestRetained(Instant now) {
        return dayOf(now).minusDays(RETAINED_DAYS);
    }

    public Instant start() {
        return day == null ? Instant.MIN : startOf(day);
    }

    public Instant end() {
        return day == null ? Instant.MAX : startOf(day.plusDays(1));
    }

    public String period() {
        return day == null ? DECAYED : day.toString();
    }

    @Override
    public String toString() {
        return period() + "-" + shard;
    }
}
