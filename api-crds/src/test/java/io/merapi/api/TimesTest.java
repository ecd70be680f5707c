package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class TimesTest {
    @Test
    void aTimeIsReadWithinTheYearsThatTheApiServerAccepts() {
        assertThat(Times.parse("2026-01-01T01:00:00+01:00")).isEqualTo("2026-01-01T00:00:00Z");
        assertThat(Times.parse("+1000000000-12-31T23:59:59Z")).isEqualTo(Times.LATEST);
        assertThat(WireValues.timeOrEpoch("-1000000000-01-01T00:00:00Z")).isEqualTo(Times.EARLIEST);
        assertThat(Times.ofEpochSecond(Long.MAX_VALUE)).isEqualTo(Times.LATEST);
        assertThat(Times.ofEpochSecond(Long.MIN_VALUE)).isEqualTo(Times.EARLIEST);
        assertThat(Times.parse("tomorrow")).isNull();
    }

    @Test
    void aTimeIsWrittenWithinThemToo() {
        assertThat(WireValues.formatTime(Times.LATEST.plus(GoDurations.parse("2562047h"))))
                .isEqualTo("9999-12-31T23:59:59Z");
        assertThat(WireValues.formatTime(Instant.MIN)).isEqualTo("0001-01-01T00:00:00Z");
    }

    @Test
    void nanosecondsSaturate() {
        assertThat(Times.nanos(Duration.ofMillis(1500))).isEqualTo(1_500_000_000);
        assertThat(Times.nanos(Duration.between(Times.EARLIEST, Times.LATEST))).isEqualTo(Long.MAX_VALUE);
        assertThat(Times.nanos(Duration.between(Times.LATEST, Times.EARLIEST))).isEqualTo(Long.MIN_VALUE);
    }
}
