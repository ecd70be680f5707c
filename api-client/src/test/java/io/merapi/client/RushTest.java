package io.merapi.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class RushTest {
    private final Rush rush = new Rush();
    private long now = -5;

    @Test
    void aSteadyTrickleIsNoRush() {
        send(1_000, Duration.ofMillis(20));
        assertThat(rush.holdsBack(now)).isFalse();
    }

    @Test
    void oneSpikeHoldsBackForASecond() {
        send(Rush.WRITES, Duration.ofMillis(1));
        assertThat(rush.holdsBack(now)).isTrue();

        assertThat(rush.holdsBack(now + Rush.SPAN.toNanos())).isFalse();
    }

    @Test
    void anEndlessRushStopsHoldingBackButTheNextOneHoldsAgain() {
        send(29_000, Duration.ofMillis(1));
        assertThat(rush.holdsBack(now)).isTrue();
        send(2_000, Duration.ofMillis(1));
        assertThat(rush.holdsBack(now)).isFalse();

        send(1, Duration.ofSeconds(2));
        send(100, Duration.ofMillis(1));
        assertThat(rush.holdsBack(now)).isTrue();
    }

    @Test
    void wavesOfWritesAreOneRush() {
        for (int wave = 0; wave < 30; wave++) {
            send(1, Duration.ofMillis(1_100));
            send(Rush.WRITES, Duration.ofMillis(1));
        }
        assertThat(rush.holdsBack(now)).isFalse();
    }

    private void send(int writes, Duration gap) {
        for (int i = 0; i < writes; i++) {
            now += gap.toNanos();
            rush.sent(now);
        }
    }
}
