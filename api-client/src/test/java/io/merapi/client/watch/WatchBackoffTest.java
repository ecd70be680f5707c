package io.merapi.client.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WatchBackoffTest {
    private final WatchBackoff backoff = new WatchBackoff();

    @ParameterizedTest
    @ValueSource(ints = {1, 5, 10, 100_000})
    void afterAnOutageOfAnyLengthTheWaitsAddUpToLessThanFiveSeconds(int failures) {
        for (int failure = 1; failure < failures; failure++) {
            backoff.failed();
        }
        Duration justBeforeTheServerIsReady = backoff.failed();
        Duration whileItFillsItsCache = backoff.failed();
        Duration afterTooOld = backoff.relistNeeded();
        Duration afterAFailedList = backoff.failed();

        assertThat(justBeforeTheServerIsReady
                        .plus(whileItFillsItsCache)
                        .plus(afterTooOld)
                        .plus(afterAFailedList))
                .isLessThan(Duration.ofSeconds(5));
    }

    @Test
    void repeatedRelistsBackOffUntilAStreamWorks() {
        for (int list = 0; list < 10; list++) {
            backoff.relistNeeded();
        }
        assertThat(backoff.relistNeeded()).isEqualTo(Duration.ofSeconds(5));

        backoff.succeeded();
        assertThat(backoff.relistNeeded()).isEqualTo(WatchBackoff.MIN_DELAY);
    }
}
