package io.merapi.cli.usage;

import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.api.usage.UsageKey;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The figures of {@code usage --by day,queue} and {@code usage --by day,user}, arranged for a chart.
 *
 * @param days in UTC, the oldest first. The last is today
 * @param through the time up to which use is recorded, or null if none is
 * @param resources those that were used, GPUs first
 */
public record UsageSeries(
        List<String> days, @Nullable String through, List<ResourceSeries> resources, List<String> warnings) {
    private static final List<String> FIRST_RESOURCES = List.of(Keys.ANY_GPU, Quantities.CPU, Quantities.MEMORY);

    /** Passes on the UsageRecords of some days, both included. It may pass others too. */
    public interface RecordSource {
        void read(LocalDate first, LocalDate last, Consumer<StoredObject> each);
    }

    /** {@code unit} is the heading of the resource's column in {@code usage}, such as gpu-hours. */
    public record ResourceSeries(String unit, Breakdown byQueue, Breakdown byUser) {}

    /**
     * The queues or users that used most, and the sum of the rest.
     *
     * @param rest the hours on each day of the {@code restCount} that are not named
     */
    public record Breakdown(List<Series> named, int restCount, List<Double> rest) {}

    /** The hours of one queue or user on each day. */
    public record Series(String name, List<Double> hours) {}

    /** {@code since} is as the flag --since takes it. */
    public static UsageSeries of(RecordSource records, String since, Predicate<UsageKey> wanted, Instant now) {
        ReportPeriod period = ReportPeriod.parse(since, null, now);
        List<String> days = period.first()
                .datesUntil(period.last().plusDays(1))
                .map(LocalDate::toString)
                .toList();
        var queues = new DailyHours(Grouping.QUEUE, days);
        var users = new DailyHours(Grouping.USER, days);
        var recordedThrough = new TreeSet<String>();
        List<String> warnings = new ArrayList<>();
        // Each record gets a report of its own. One report of all would have a row for each user on each day.
        records.read(period.first(), period.last(), record -> {
            var builder = new UsageReportBuilder(EnumSet.allOf(Grouping.class), period, wanted, now);
            builder.add(record);
            UsageReport report = builder.build();
            report.rows().forEach(queues::add);
            report.rows().forEach(users::add);
            Optional.ofNullable(report.through()).ifPresent(recordedThrough::add);
            warnings.addAll(builder.warnings());
        });
        return new UsageSeries(
                days,
                recordedThrough.isEmpty() ? null : recordedThrough.last(),
                Stream.concat(FIRST_RESOURCES.stream(), queues.resources().stream())
                        .distinct()
                        .filter(queues.resources()::contains)
                        .map(resource -> new ResourceSeries(
                                UsageTables.heading(resource), queues.breakdown(resource), users.breakdown(resource)))
                        .toList(),
                warnings);
    }
}
