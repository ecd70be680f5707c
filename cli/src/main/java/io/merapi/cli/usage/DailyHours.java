package io.merapi.cli.usage;

import io.merapi.cli.usage.UsageSeries.Breakdown;
import io.merapi.cli.usage.UsageSeries.Series;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Adds up the hours of each queue, or of each user, by resource and day. */
final class DailyHours {
    /** More than this cannot be told apart in a chart. */
    private static final int MAX_NAMED = 10;

    private final Grouping by;
    private final List<String> days;
    private final Map<String, Map<String, double[]>> byResourceAndName = new TreeMap<>();

    /** The days are in their order. */
    DailyHours(Grouping by, List<String> days) {
        this.by = by;
        this.days = days;
    }

    void add(UsageReport.Row row) {
        int day = Collections.binarySearch(days, UsageTables.label(Grouping.DAY, row));
        row.hours().forEach((resource, hours) -> {
            double[] daily = byResourceAndName
                    .computeIfAbsent(resource, _ -> new HashMap<>())
                    .computeIfAbsent(UsageTables.label(by, row), _ -> new double[days.size()]);
            daily[day] += hours;
        });
    }

    Set<String> resources() {
        return byResourceAndName.keySet();
    }

    Breakdown breakdown(String resource) {
        Map<String, double[]> byName = byResourceAndName.getOrDefault(resource, Map.of());
        Map<String, Double> totals = new HashMap<>();
        byName.forEach((name, daily) -> totals.put(name, Arrays.stream(daily).sum()));
        List<Map.Entry<String, double[]>> largestFirst = byName.entrySet().stream()
                .sorted(Comparator.comparingDouble(
                                (Map.Entry<String, double[]> each) -> -totals.getOrDefault(each.getKey(), 0.0))
                        .thenComparing(Map.Entry::getKey))
                .toList();
        double[] rest = new double[days.size()];
        largestFirst.stream()
                .skip(MAX_NAMED)
                .forEach(each -> Arrays.setAll(rest, day -> rest[day] + each.getValue()[day]));
        return new Breakdown(
                largestFirst.stream()
                        .limit(MAX_NAMED)
                        .map(each -> new Series(each.getKey(), boxed(each.getValue())))
                        .toList(),
                Math.max(0, largestFirst.size() - MAX_NAMED),
                boxed(rest));
    }

    private static List<Double> boxed(double[] values) {
        return Arrays.stream(values).boxed().toList();
    }
}
