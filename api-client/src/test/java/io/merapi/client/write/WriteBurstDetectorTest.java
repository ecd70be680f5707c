package io.merapi.client.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class WriteBurstDetectorTest {
    private final WriteBurstDetector writeBurstDetector = new WriteBurstDetector();
    private long now = -5;

    @Test
    void aSteadyTrickleIsNoRush() {
        send(1_000, Duration.ofMillis(20));
        assertThat(writeBurstDetector.defersWrites(now)).isFalse();
    }

    @Test
    void oneSpikeHoldsBackForASecond() {
        send(WriteBurstDetector.WRITES, Duration.ofMillis(1));
        assertThat(writeBurstDetector.defersWrites(now)).isTrue();

        assertThat(writeBurstDetector.defersWrites(now + WriteBurstDetector.WINDOW.toNanos()))
                .isFalse();
    }

    @Test
    void anEndlessRushStopsHoldingBackButTheNextOneHoldsAgain() {
        send(29_000, Duration.ofMillis(1));
        assertThat(writeBurstDetector.defersWrites(now)).isTrue();
        send(2_000, Duration.ofMillis(1));
        assertThat(writeBurstDetector.defersWrites(now)).isFalse();

        send(1, Duration.ofSeconds(2));
        send(100, Duration.ofMillis(1));
        assertThat(writeBurstDetector.defersWrites(now)).isTrue();
    }

    @Test
    void wavesOfWritesAreOneRush() {
        for (int wave = 0; wave < 30; wave++) {
            send(1, Duration.ofMillis(1_100));
            send(WriteBurstDetector.WRITES, Duration.ofMillis(1));
        }
        assertThat(writeBurstDetector.defersWrites(now)).isFalse();
    }

    private void send(int writes, Duration gap) {
        for (int i = 0; i < writes; i++) {
            now += gap.toNanos();
            writeBurstDetector.sent(now);
        }
    }
}
