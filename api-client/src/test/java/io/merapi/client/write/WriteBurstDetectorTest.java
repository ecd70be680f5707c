package io.merapi.client.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class WriteBurstDetectorTest {
    private final WriteBurstDetector detector = new WriteBurstDetector();
    private long now = -5;

    @Test
    void aSteadyTrickleIsNoBurst() {
        send(1_000, Duration.ofMillis(20));
        assertThat(detector.defersWrites(now)).isFalse();
    }

    @Test
    void oneSpikeDefersWritesForASecond() {
        send(WriteBurstDetector.WRITES, Duration.ofMillis(1));
        assertThat(detector.defersWrites(now)).isTrue();

        assertThat(detector.defersWrites(now + WriteBurstDetector.WINDOW.toNanos()))
                .isFalse();
    }

    @Test
    void anEndlessBurstStopsDeferringButTheNextOneDefersAgain() {
        send(29_000, Duration.ofMillis(1));
        assertThat(detector.defersWrites(now)).isTrue();
        send(2_000, Duration.ofMillis(1));
        assertThat(detector.defersWrites(now)).isFalse();

        send(1, Duration.ofSeconds(2));
        send(100, Duration.ofMillis(1));
        assertThat(detector.defersWrites(now)).isTrue();
    }

    @Test
    void wavesOfWritesAreOneBurst() {
        for (int wave = 0; wave < 30; wave++) {
            send(1, Duration.ofMillis(1_100));
            send(WriteBurstDetector.WRITES, Duration.ofMillis(1));
        }
        assertThat(detector.defersWrites(now)).isFalse();
    }

    private void send(int writes, Duration gap) {
        for (int i = 0; i < writes; i++) {
            now += gap.toNanos();
            detector.sent(now);
        }
    }
}
