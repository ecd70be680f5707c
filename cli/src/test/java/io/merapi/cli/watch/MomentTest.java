package io.merapi.cli.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class MomentTest {
    private static final Instant NOON = Instant.parse("2026-01-05T12:00:00Z");
    private static final Moment START = new Moment(0, NOON, NOON);

    @Test
    void theTimeThatTheMachineSleptCounts() {
        assertThat(START.until(new Moment(1_000, NOON.plusSeconds(3600), NOON))).isEqualTo(Duration.ofHours(1));
    }

    @Test
    void settingTheClockBackMakesNothingYounger() {
        assertThat(START.until(new Moment(Duration.ofMinutes(1).toNanos(), NOON.minusSeconds(3600), NOON)))
                .isEqualTo(Duration.ofMinutes(1));
    }
}
