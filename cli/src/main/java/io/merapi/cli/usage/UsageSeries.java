package io.merapi.cli.usage;

import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.api.usage.UsageKey;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    /** More than this cannot be told apart in a chart. */
    static final int MAX_NAMED = 10;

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
        var queues = new UsageReportBuilder(EnumSet.of(Grouping.DAY, Grouping.QUEUE), period, wanted, now);
        var users = new UsageReportBuilder(EnumSet.of(Grouping.DAY, Grouping.USER), period, wanted, now);
        records.read(period.first(), period.last(), record -> {
            queues.add(record);
            users.add(record);
        });
        List<String> days = period.first()
                .datesUntil(period.last().plusDays(1))
                .map(LocalDate::toString)
                .toList();
        UsageReport byQueue = queues.build();
        UsageReport byUser = users.build();
        return new UsageSeries(
                days,
                byQueue.through(),
                Stream.concat(FIRST_RESOURCES.stream(), byQueue.totalHours().keySet().stream())
                        .distinct()
                        .filter(byQueue.totalHours()::containsKey)
                        .map(resource -> new ResourceSeries(
                                UsageTables.heading(resource),
                                breakdown(byQueue, Grouping.QUEUE, resource, days),
                                breakdown(byUser, Grouping.USER, resource, days)))
                        .toList(),
                queues.warnings());
    }

    private static Breakdown breakdown(UsageReport report, Grouping by, String resource, List<String> days) {
        Map<String, double[]> hoursByName = new HashMap<>();
        for (UsageReport.Row row : report.rows()) {
            Double hours = row.hours().get(resource);
            if (hours != null) {
                double[] daily = hoursByName.computeIfAbsent(UsageTables.label(by, row), _ -> new double[days.size()]);
                daily[days.indexOf(row.day())] += hours;
            }
        }
        Map<String, Double> totals = new HashMap<>();
        hoursByName.forEach(
                (name, daily) -> totals.put(name, Arrays.stream(daily).sum()));
        List<Map.Entry<String, double[]>> ranked = hoursByName.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                                (Map.Entry<String, double[]> each) -> -totals.getOrDefault(each.getKey(), 0.0))
                        .thenComparing(Map.Entry::getKey))
                .toList();
        double[] rest = new double[days.size()];
        ranked.stream().skip(MAX_NAMED).forEach(each -> Arrays.setAll(rest, day -> rest[day] + each.getValue()[day]));
        return new Breakdown(
                ranked.stream()
                        .limit(MAX_NAMED)
                        .map(each -> new Series(each.getKey(), boxed(each.getValue())))
                        .toList(),
                Math.max(0, ranked.size() - MAX_NAMED),
                boxed(rest));
    }

    private static List<Double> boxed(double[] values) {
        return Arrays.stream(values).boxed().toList();
    }
}
