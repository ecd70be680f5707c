package io.merapi.api.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronScheduleTest {
    private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

    private static List<Instant> times(String text, String zone, Instant from, int count) {
        CronSchedule schedule = CronSchedule.parse(text, CronSchedule.zone(zone));
        return Stream.iterate(from, after -> schedule.next(START, after).orElseThrow())
                .skip(1)
                .limit(count)
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # 1 January 2026 is a Thursday
            */20 * * * *        | 01-01T00:20 01-01T00:40 01-01T01:00
            5/25 * * * *        | 01-01T00:05 01-01T00:30 01-01T00:55 01-01T01:05
            0 9-17/4 * * *      | 01-01T09:00 01-01T13:00 01-01T17:00 01-02T09:00
            0,30 1 ? * ?        | 01-01T01:00 01-01T01:30 01-02T01:00
            0 0 * * sun         | 01-04T00:00 01-11T00:00
            0 0 * * SUN-Tue     | 01-04T00:00 01-05T00:00 01-06T00:00 01-11T00:00
            0 0 * * 5,6         | 01-02T00:00 01-03T00:00 01-09T00:00
            0 0 * * */3         | 01-03T00:00 01-04T00:00 01-07T00:00 01-10T00:00
            0 0 * * 1-5/2       | 01-02T00:00 01-05T00:00 01-07T00:00 01-09T00:00
            0 0 13 * 5          | 01-02T00:00 01-09T00:00 01-13T00:00 01-16T00:00
            0 0 */10 * *        | 01-11T00:00 01-21T00:00 01-31T00:00 02-01T00:00
            0 0 */10 * 1        | 01-05T00:00 01-11T00:00 01-12T00:00
            0 0 31 * *          | 01-31T00:00 03-31T00:00 05-31T00:00
            0 0 1 mar,Jun-JUL * | 03-01T00:00 06-01T00:00 07-01T00:00
            0 0 1 */5 *         | 06-01T00:00 11-01T00:00
            */60 */24 * * */7   | 01-04T00:00 01-11T00:00
            10-50/90 3 * * *    | 01-01T03:10 01-02T03:10
            @weekly             | 01-04T00:00 01-11T00:00
            @monthly            | 02-01T00:00 03-01T00:00
            @every 1h30m        | 01-01T01:30 01-01T03:00
            """)
    void timesAreDueAsInCron(String schedule, String expected) {
        List<Instant> wanted = Arrays.stream(expected.split(" "))
                .map(time -> Instant.parse("2026-" + time + ":00Z"))
                .toList();
        assertThat(times(schedule, null, START, wanted.size())).isEqualTo(wanted);
    }

    @ParameterizedTest
    @CsvSource({
        "Europe/Paris, 2026-03-27",
        "Europe/Paris, 2026-10-23",
        "Australia/Lord_Howe, 2026-04-03",
        "America/Santiago, 2026-09-04"
    })
    void acrossAClockChangeExactlyTheMinutesThatTheWallClockShowsAreDue(String zone, String day) {
        Instant from = Instant.parse(day + "T00:00:17Z");
        Map<String, Predicate<ZonedDateTime>> schedules = Map.of(
                "30 2 * * *", time -> time.getHour() == 2 && time.getMinute() == 30,
                "45 1 * * *", time -> time.getHour() == 1 && time.getMinute() == 45,
                "@daily", time -> time.getHour() == 0 && time.getMinute() == 0,
                "*/20 * * * *", time -> time.getMinute() % 20 == 0);
        schedules.forEach((schedule, matches) -> {
            List<Instant> wanted = IntStream.range(1, 5 * 24 * 60)
                    .mapToObj(minute -> from.plusSeconds(minute * 60L - 17))
                    .filter(time -> matches.test(time.atZone(ZoneId.of(zone))))
                    .toList();
            assertThat(times(schedule, zone, from, wanted.size()))
                    .as(schedule)
                    .isNotEmpty()
                    .isEqualTo(wanted);
        });
    }

    @Test
    void aDayThatNeverComesIsNeverDue() {
        assertThat(CronSchedule.parse("0 0 30 2 *", ZoneId.of("Europe/Paris")).next(START, START))
                .isEmpty();
        assertThat(times("0 0 29 2 *", null, START, 1)).containsExactly(Instant.parse("2028-02-29T00:00:00Z"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "* * * *",
                "* * * * * *",
                "60 * * * *",
                "* 24 * * *",
                "* * 0 * *",
                "* * * 13 *",
                "* * * * 7",
                "*/0 * * * *",
                "5-1 * * * *",
                "x * * * *",
                "- * * * *",
                "1/ * * * *",
                ", * * * *",
                "* * L * *",
                "* * * * 1#2",
                "@dayly",
                "@every soon",
                "TZ=UTC * * * * *"
            })
    void whatIsNotAScheduleIsRefused(String text) {
        assertThatThrownBy(() -> CronSchedule.parse(text, ZoneOffset.UTC)).isInstanceOf(IllegalArgumentException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "Local", "+02:00", "../etc/passwd", "Europe/Pariss"})
    void whatIsNotAZoneIsRefused(String name) {
        assertThatThrownBy(() -> CronSchedule.zone(name)).hasMessageContaining("is not a time zone");
    }

    @Test
    void runsOfOneMinuteHaveDifferentNames() {
        assertThat(CronSchedule.parse("@hourly", ZoneOffset.UTC).jobName("c", START))
                .isEqualTo("c-29453760");
        assertThat(CronSchedule.parse("@every 5s", ZoneOffset.UTC).jobName("c", START))
                .isEqualTo("c-1767225600");
    }
}
