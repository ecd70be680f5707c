package io.merapi.cli.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerClockTest {
    private static final Instant NOON = Instant.parse("2026-01-05T12:00:00Z");

    private Instant local = NOON;
    private final ServerClock clock = new ServerClock(() -> local);

    @ParameterizedTest
    @ValueSource(ints = {-5, 5})
    void itFollowsTheServerWhenThisMachineIsHoursOffAndWhenThatIsCorrected(int hours) {
        local = NOON.plus(Duration.ofHours(hours));
        clock.adjust(local, NOON);
        local = local.plusSeconds(10);
        assertThat(clock.now()).isEqualTo(NOON.plusSeconds(10));

        local = NOON.plusSeconds(20);
        clock.adjust(local, local);
        assertThat(clock.now()).isEqualTo(NOON.plusSeconds(20));
    }

    @Test
    void aResponseThatIsReadAfterAPauseDoesNotSetItBack() {
        local = NOON.plusSeconds(720);
        clock.adjust(NOON, NOON);

        assertThat(clock.now()).isEqualTo(local);
    }

    @Test
    void theHeadersWholeSecondsDoNotSetItBack() {
        local = NOON.plusMillis(900);
        clock.adjust(local, NOON);

        assertThat(clock.now()).isEqualTo(local);
    }
}
