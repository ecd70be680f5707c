package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GoDurationsTest {
    @ParameterizedTest
    @CsvSource({
        "0,PT0S,0s",
        "90s,PT90S,1m30s",
        "1h30m,PT90M,1h30m0s",
        "1.5s,PT1.5S,1.5s",
        "300ms,PT0.3S,300ms",
        "-.5h,PT-30M,-30m0s",
        "1us500ns,PT0.0000015S,1.5µs",
        "1.9ns,PT0.000000001S,1ns"
    })
    void readsAndWritesAsGoDoes(String text, Duration duration, String written) {
        assertThat(GoDurations.parse(text)).isEqualTo(duration);
        assertThat(GoDurations.format(duration)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-", "5", "1d", "PT5M", "1h 30m", "s", "1s-1s", "2562048h"})
    void refusesTheRest(String text) {
        assertThatThrownBy(() -> GoDurations.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining('"' + text + '"');
    }
}
