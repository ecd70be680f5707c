package io.merapi.controller.core.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The tracking of writes that the watches have not shown yet, and the backoff after failed ones. */
class ExpectationsTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
    private static final WriteOutcome REFUSED = new WriteOutcome(WriteOutcome.Kind.REFUSED, "over quota");
    private static final WriteOutcome FAILED = new WriteOutcome(WriteOutcome.Kind.FAILED, "timed out");

    private record Creation(String key, String backoffKey) implements PlannedWrite {}

    private final Expectations<Creation> expectations = new Expectations<>();

    private Creation begin(String key) {
        var creation = new Creation(key, "task");
        expectations.expect(creation);
        return creation;
    }

    @Test
    void anAcceptedChangeIsNotRepeatedBeforeTheWatchShowsIt() {
        Creation pod = begin("a");
        expectations.onReply(pod, WriteOutcome.ACCEPTED, NOW);
        assertThat(expectations.allows(pod, NOW)).isFalse();

        expectations.clear("a");

        assertThat(expectations.allows(pod, NOW)).isTrue();
    }

    @Test
    void onlyAnsweredChangesBecomeOverdue() {
        Creation answered = begin("a");
        begin("still waiting its turn");
        expectations.onReply(answered, WriteOutcome.ACCEPTED, NOW);

        assertThat(expectations.expire(NOW.plus(Expectations.TIMEOUT))).isEmpty();
        assertThat(expectations.expire(NOW.plusSeconds(3600))).containsExactly(answered);
        assertThat(expectations.allows(answered, NOW)).isTrue();
    }

    @Test
    void aLateReplyDoesNotTouchTheNextChangeOfItsKey() {
        Creation first = begin("a");
        expectations.clear("a");
        Creation second = begin("a");

        expectations.onReply(first, FAILED, NOW);

        assertThat(expectations.pending("a")).isSameAs(second);
    }

    @Test
    void aBatchRefusedTogetherBacksOffOnce() {
        Stream.of("a", "b", "c").map(this::begin).toList().forEach(pod -> expectations.onReply(pod, REFUSED, NOW));

        assertThat(expectations.nextRetry(NOW)).contains(NOW.plusMillis(200));
    }

    @Test
    void aRefusalIsReportedOnceAndKeptUntilASuccess() {
        assertThat(expectations.onReply(begin("a"), REFUSED, NOW)).contains("over quota");
        assertThat(expectations.onReply(begin("a"), REFUSED, NOW.plusSeconds(1)))
                .isEmpty();
        Creation retry = begin("a");
        assertThat(expectations.failureMessage("task")).contains("over quota");

        expectations.onReply(retry, WriteOutcome.ACCEPTED, NOW.plusSeconds(2));

        assertThat(expectations.failureMessage("task")).isEmpty();
    }

    @Test
    void aTransientFailureIsReportedOnlyIfItPersists() {
        assertThat(IntStream.range(0, 3).mapToObj(i -> expectations.onReply(begin("a"), FAILED, NOW.plusSeconds(i))))
                .containsExactly(Optional.empty(), Optional.empty(), Optional.of("timed out"));
    }
}
