package io.merapi.client.leaderelection;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.client.leaderelection.ElectionState.LeaseRecord;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ElectionStateTest {
    private static final Duration LEASE = Duration.ofSeconds(15);
    private final ElectionState own = new ElectionState("pod-a_2", "pod-a_", LEASE);

    /** A monotonic clock may start anywhere, and wrap. */
    private static long at(int seconds) {
        return Long.MAX_VALUE - 5 + seconds * 1_000_000_000L;
    }

    private static LeaseRecord heldBy(String holder, int version) {
        return new LeaseRecord(holder, LEASE, 4, Integer.toString(version));
    }

    private void lead() {
        own.observe(null, at(0));
        own.accepted("1", at(0));
    }

    @Test
    void aLeaseThatIsMissingReleasedOrAPredecessorsIsAcquiredAtOnce() {
        own.observe(null, at(0));
        assertThat(own.untilAcquirable(at(0))).isZero();
        assertThat(own.desiredLease().version()).isEmpty();
        for (String holder : List.of("", "pod-a_1", "pod-a_2")) {
            own.observe(heldBy("pod-ab_1", 1), at(1));
            assertThat(own.untilAcquirable(at(1))).isEqualTo(LEASE);
            own.observe(heldBy(holder, 2), at(1));
            assertThat(own.untilAcquirable(at(1))).isZero();
        }
    }

    @Test
    void anothersLeaseRunsOutByItsOwnDurationFromWhenItWasLastSeenToChange() {
        own.observe(heldBy("b", 1), at(0));
        own.observe(new LeaseRecord("b", Duration.ofSeconds(40), 4, "2"), at(3));
        own.observe(new LeaseRecord("b", Duration.ofSeconds(40), 4, "2"), at(30));

        assertThat(own.untilAcquirable(at(30))).hasSeconds(13);
        assertThat(own.desiredLease()).isEqualTo(new LeaseRecord("pod-a_2", LEASE, 5, "2"));
        assertThat(own.remaining(at(50))).isZero();
    }

    @Test
    void deletingTheLeaseDoesNotCutItsHolderShort() {
        own.observe(heldBy("b", 1), at(0));
        own.observe(null, at(1));

        assertThat(own.untilAcquirable(at(1))).hasSeconds(14);
    }

    @Test
    void aLeaderThatCannotRenewStopsEarlyAndGoesOnIfNobodyLedMeanwhile() {
        lead();
        assertThat(own.remaining(at(9))).hasSeconds(6);
        assertThat(own.remaining(at(10))).isZero();

        own.observe(heldBy("pod-a_2", 2), at(60));
        assertThat(own.remaining(at(60))).isZero();
        own.accepted("3", at(60));
        assertThat(own.remaining(at(61))).hasSeconds(14);
        assertThat(own.desiredLease().transitions()).isEqualTo(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", ""})
    void aLeaderThatFindsAnotherHasLedNeverWritesAgain(String holder) {
        lead();
        own.observe(heldBy(holder, 9), at(1));

        assertThat(own.isLost()).isTrue();
        assertThat(own.remaining(at(1))).isZero();
    }

    @Test
    void aLeaderMakesADeletedLeaseAgainOnlyWhileItsOwnHolds() {
        lead();
        own.observe(null, at(3));
        assertThat(own.isLost()).isFalse();

        own.observe(null, at(20));
        assertThat(own.isLost()).isTrue();
    }
}
