package io.merapi.cli.usage;

import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.cli.error.CommandException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** The whole days, in UTC, that a report covers. Both are included. */
record ReportPeriod(LocalDate first, LocalDate last, boolean endsToday) {
    static ReportPeriod parse(String since, @Nullable String until, Instant now) {
        LocalDate today = UsageRecordName.dayOf(now);
        LocalDate first = day("--since", since, now);
        LocalDate last = until == null ? today : day("--until", until, now);
        LocalDate oldest = UsageRecordName.oldestRetained(now);
        if (first.isBefore(oldest)) {
            throw new CommandException("--since " + since + " is too early: usage is kept for "
                    + UsageRecordName.RETAINED_DAYS + " days, which is since " + oldest);
        }
        var period = new ReportPeriod(first, last.isAfter(today) ? today : last, !last.isBefore(today));
        if (first.isAfter(period.last)) {
            throw new CommandException("the report would start on " + first + ", after its last day, " + period.last
                    + ". Check --since" + (until == null ? "" : " and --until"));
        }
        return period;
    }

    private static LocalDate day(String flag, String text, Instant now) {
        try {
            if (text.matches("\\d{4}-\\d\\d-\\d\\d")) {
                return LocalDate.parse(text);
            }
            Duration ago = text.matches("\\d{1,6}[dw]")
                    ? Duration.ofDays(Long.parseLong(text, 0, text.length() - 1, 10) * (text.endsWith("w") ? 7 : 1))
                    : GoDurations.parse(text);
            return UsageRecordName.dayOf(now.minus(ago));
        } catch (DateTimeParseException | IllegalArgumentException e) {
            throw new CommandException(
                    flag + " " + WireValues.quote(text)
                            + " is neither a duration such as 7d or 36h, nor a date such as 2026-03-01",
                    e);
        }
    }

    /** For example "7 whole days and today so far". */
    String length() {
        long whole = ChronoUnit.DAYS.between(first, last) + (endsToday ? 0 : 1);
        String days = whole + (whole == 1 ? " whole day" : " whole days");
        if (!endsToday) {
            return days;
        }
        return whole == 0 ? "today so far" : days + " and today so far";
    }

    boolean contains(LocalDate day) {
        return !day.isBefore(first) && !day.isAfter(last);
    }
}
