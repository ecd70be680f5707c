package io.merapi.cli.usage;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.api.usage.UsageRecordSpec;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Adds up UsageRecords one at a time, so that 90 days of them are never in memory together. */
final class UsageReportBuilder {
    private static final double SECONDS_PER_HOUR = 3600;

    private record Group(
            @Nullable String day,
            @Nullable String queue,
            @Nullable String user) {}

    private final Set<Grouping> by;
    private final ReportPeriod period;
    private final Predicate<UsageKey> wanted;
    private final Instant now;
    private final Map<Group, Map<String, Double>> seconds = new HashMap<>();
    private final Map<Group, Map<String, Double>> decayedSeconds = new HashMap<>();
    private final List<String> warnings = new ArrayList<>();
    private @Nullable Instant latest;

    UsageReportBuilder(Set<Grouping> by, ReportPeriod period, Predicate<UsageKey> wanted, Instant now) {
        this.by = by;
        this.period = period;
        this.wanted = wanted;
        this.now = now;
    }

    void add(StoredObject object) {
        UsageRecordName name = UsageRecordName.parse(object.name()).orElse(null);
        LocalDate day = name == null ? null : name.day();
        if (name == null || (day == null ? by.contains(Grouping.DAY) : !period.contains(day))) {
            return;
        }
        UsageRecordSpec spec =
                object.decode(UsageRecord.class).map(UsageRecord::getSpec).orElse(null);
        RecordedUsage usage = RecordedUsage.of(spec);
        if (!usage.damage().isEmpty()) {
            warnings.add("usagerecord/" + name + " is damaged, so some use may be missing: " + usage.damage());
        }
        Instant through = usage.through();
        if (spec == null || through == null) {
            return;
        }
        if (day == null) {
            HalfLife halfLife =
                    GoDurations.positive(spec.halfLife()).map(HalfLife::new).orElse(HalfLife.DEFAULT);
            add(usage, "", halfLife.remaining(through, now), decayedSeconds);
        } else {
            add(usage, day.toString(), 1, seconds);
            latest = latest == null || through.isAfter(latest) ? through : latest;
        }
    }

    private void add(RecordedUsage usage, String day, double factor, Map<Group, Map<String, Double>> into) {
        usage.rows().forEach((key, amounts) -> {
            if (wanted.test(key)) {
                var group = new Group(
                        by.contains(Grouping.DAY) ? day : null,
                        by.contains(Grouping.QUEUE) ? key.queue() : null,
                        by.contains(Grouping.USER) ? key.user() : null);
                Map<String, Double> sums = into.computeIfAbsent(group, _ -> new TreeMap<>());
                for (int column = 0; column < amounts.length; column++) {
                    if (amounts[column] > 0) {
                        sums.merge(usage.resources().get(column), amounts[column] * factor, Double::sum);
                    }
                }
            }
        });
    }

    ReportPeriod period() {
        return period;
    }

    List<String> warnings() {
        return warnings;
    }

    /** The rows are by day, and then by falling use of GPUs and of CPU. */
    UsageReport build() {
        Map<String, Double> total = new TreeMap<>();
        List<UsageReport.Row> rows = new ArrayList<>();
        seconds.forEach((group, sums) -> {
            sums.forEach((resource, sum) -> total.merge(resource, sum, Double::sum));
            rows.add(new UsageReport.Row(
                    group.day(),
                    group.queue(),
                    group.user(),
                    hours(sums),
                    group.day() == null ? hours(decayedSeconds.getOrDefault(group, Map.of())) : null));
        });
        rows.sort(comparing((UsageReport.Row row) -> requireNonNullElse(row.day(), ""))
                .thenComparingDouble(row -> -row.hours().getOrDefault(Keys.ANY_GPU, 0.0))
                .thenComparingDouble(row -> -row.hours().getOrDefault(Quantities.CPU, 0.0))
                .thenComparing(row -> requireNonNullElse(row.queue(), ""))
                .thenComparing(row -> requireNonNullElse(row.user(), "")));
        return new UsageReport(
                period.first().toString(),
                period.last().toString(),
                latest == null ? null : WireValues.formatTime(latest),
                rows,
                hours(total));
    }

    private static Map<String, Double> hours(Map<String, Double> sums) {
        Map<String, Double> hours = new TreeMap<>();
        sums.forEach((resource, sum) -> hours.put(resource, Math.rint(sum / SECONDS_PER_HOUR * 1e6) / 1e6));
        return hours;
    }
}
