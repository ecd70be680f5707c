package io.merapi.api.batch;

import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A cron schedule of five fields. It follows the wall clock, so a time that daylight saving skips is not due, and one
 * that it repeats is due twice.
 */
final class FiveFieldSchedule implements CronSchedule {
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.defineCron()
            .withMinutes()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withHours()
            .withValidRange(0, 23)
            .withStrictRange()
            .and()
            .withDayOfMonth()
            .withValidRange(1, 31)
            .withStrictRange()
            .and()
            .withMonth()
            .withValidRange(1, 12)
            .withStrictRange()
            .and()
            .withDayOfWeek()
            .withValidRange(0, 6)
            .withMondayDoWValue(1)
            .withStrictRange()
            .and()
            .instance());
    private static final Map<String, String> DESCRIPTORS = Map.of(
            "@yearly",
            "0 0 1 1 *",
            "@annually",
            "0 0 1 1 *",
            "@monthly",
            "0 0 1 * *",
            "@weekly",
            "0 0 * * 0",
            "@daily",
            "0 0 * * *",
            "@midnight",
            "0 0 * * *",
            "@hourly",
            "0 * * * *");
    private static final List<String> WEEKDAYS = List.of("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");
    private static final int MAX_LENGTH = 1024;
    private static final int[] LOWEST = {0, 0, 1, 1, 0};
    private static final int[] HIGHEST = {59, 23, 31, 12, 6};
    private static final Pattern STEPPED = Pattern.compile("(\\*|\\w+)(?:-\\w+)?/(\\d{1,9})");
    private static final int DAY = 2;
    private static final int WEEKDAY = 4;

    /** A time is due if any of these matches. */
    private final List<ExecutionTime> alternatives;

    private final ZoneId zone;

    private FiveFieldSchedule(List<ExecutionTime> alternatives, ZoneId zone) {
        this.alternatives = alternatives;
        this.zone = zone;
    }

    static FiveFieldSchedule parse(String text, ZoneId zone) {
        String quoted = WireValues.quote(text);
        String[] fields = DESCRIPTORS
                .getOrDefault(text, text)
                .replace('?', '*')
                .toUpperCase(Locale.ROOT)
                .split("\\s+", -1);
        if (fields.length != 5 || text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(quoted
                    + " must be five fields (minute, hour, day, month, weekday), a descriptor such as @daily, or @every and a duration"
                    + Names.didYouMean(text, DESCRIPTORS.keySet()));
        }
        // The library reads SUN as 7, which is out of range here.
        for (int day = 0; day < WEEKDAYS.size(); day++) {
            fields[WEEKDAY] = fields[WEEKDAY].replace(WEEKDAYS.get(day), Integer.toString(day));
        }
        try {
            // With both a day and a weekday, either is enough.
            return new FiveFieldSchedule(
                    isAny(fields[DAY]) || isAny(fields[WEEKDAY])
                            ? List.of(times(fields, isAny(fields[DAY]) ? DAY : WEEKDAY))
                            : List.of(times(fields, DAY), times(fields, WEEKDAY)),
                    zone);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    quoted + " is not a schedule: "
                            + WireValues.textOr(e.getMessage(), "").replace("Failed to parse cron expression. ", ""),
                    e);
        } catch (RuntimeException e) {
            // The library indexes past the end of an item that stops short, such as 5-9/.
            throw new IllegalArgumentException(
                    quoted + " is not a schedule: each item must be like *, 5, 5-9 or 5-9/2", e);
        }
    }

    private static boolean isAny(String field) {
        return Arrays.stream(field.split(",", -1)).anyMatch(item -> item.equals("*") || item.equals("*/1"));
    }

    private static ExecutionTime times(String[] fields, int ignored) {
        String[] used = fields.clone();
        used[ignored] = "*";
        Arrays.setAll(used, field -> withoutLongSteps(used[field], field));
        return ExecutionTime.forCron(PARSER.parse(String.join(" ", used)));
    }

    /** A step larger than its field, such as every 60 minutes, matches only its start. cron-utils would reject it. */
    private static String withoutLongSteps(String items, int field) {
        return STEPPED.matcher(items)
                .replaceAll(item -> Integer.parseInt(item.group(2)) <= HIGHEST[field]
                        ? item.group()
                        : item.group(1).replace("*", Integer.toString(LOWEST[field])));
    }

    @Override
    public Optional<Instant> next(Instant last, Instant after) {
        Instant from = after.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        // Search one UTC offset at a time, so that the library's own handling of daylight saving never applies.
        while (true) {
            ZonedDateTime start = from.minusSeconds(1).atZone(zone.getRules().getOffset(from));
            Optional<Instant> due = alternatives.stream()
                    .flatMap(times -> times.nextExecution(start).stream())
                    .map(ZonedDateTime::toInstant)
                    .min(Comparator.naturalOrder());
            ZoneOffsetTransition change = zone.getRules().nextTransition(from);
            if (due.isEmpty() || change == null || due.get().isBefore(change.getInstant())) {
                return due;
            }
            from = change.getInstant();
        }
    }
}
