package io.merapi.cli.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Which days a snapshot takes, of a cluster that has one record for each day since it was set up. */
class DailyUsageTest {
    private static final LocalDate TODAY = LocalDate.parse("2026-03-10");
    private static final int CHARS_OF_A_DAY = record(TODAY).json().toString().length();

    private final List<String> warnings = new ArrayList<>();

    private static StoredObject record(LocalDate day) {
        return new StoredObject(UsageRecord.class, SchedulingKinds.newObject(UsageRecord.class, day + "-0"));
    }

    private DailyUsage collect(int daysRecorded, int daysOfRoom) {
        return DailyUsage.collect(
                Instant.parse("2026-03-10T12:00:00Z"),
                (long) daysOfRoom * CHARS_OF_A_DAY,
                (first, last) -> first.datesUntil(last.plusDays(1))
                        .filter(TODAY.minusDays(daysRecorded)::isBefore)
                        .map(DailyUsageTest::record)
                        .toList(),
                warnings::add);
    }

    @Test
    void takesEveryDayOnceIfThereIsRoom() {
        DailyUsage usage = collect(91, 91);

        assertThat(usage.records())
                .map(StoredObject::name)
                .hasSize(91)
                .doesNotHaveDuplicates()
                .contains("2025-12-10-0");
        assertThat(usage.leftOutThrough()).isNull();
        assertThat(warnings).isEmpty();
    }

    @Test
    void leavesOutTheOldestWeeksAndSaysWhich() {
        DailyUsage usage = collect(91, 10);

        assertThat(usage.records()).map(StoredObject::name).hasSize(14).contains("2026-02-25-0", "2026-03-10-0");
        assertThat(usage.leftOutThrough()).isEqualTo("2026-02-24");
        assertThat(warnings).singleElement().asString().contains("2026-02-24 and earlier days is left out");
    }

    @Test
    void leavesOutNothingIfThereAreNoEarlierRecords() {
        assertThat(collect(14, 10).leftOutThrough()).isNull();
        assertThat(warnings).isEmpty();
    }
}
