package io.merapi.controller.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AttemptsTest {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");
    private static final Outcome REFUSED = new Outcome(Outcome.Kind.REFUSED, "over quota");
    private static final Outcome FAILED = new Outcome(Outcome.Kind.FAILED, "timed out");

    private record Creation(String key, String subject) implements Change {}

    private final Attempts<Creation> attempts = new Attempts<>();

    private Creation begin(String key) {
        var creation = new Creation(key, "task");
        attempts.begin(creation);
        return creation;
    }

    @Test
    void anAcceptedChangeIsNotRepeatedBeforeTheWatchShowsIt() {
        Creation pod = begin("a");
        attempts.answered(pod, Outcome.ACCEPTED, NOW);
        assertThat(attempts.allows(pod, NOW)).isFalse();

        attempts.close("a");

        assertThat(attempts.allows(pod, NOW)).isTrue();
    }

    @Test
    void onlyAnsweredChangesBecomeOverdue() {
        Creation answered = begin("a");
        begin("still waiting its turn");
        attempts.answered(answered, Outcome.ACCEPTED, NOW);

        assertThat(attempts.expire(NOW.plus(Attempts.SHOW_DEADLINE))).isEmpty();
        assertThat(attempts.expire(NOW.plusSeconds(3600))).containsExactly(answered);
        assertThat(attempts.allows(answered, NOW)).isTrue();
    }

    @Test
    void aLateReplyDoesNotTouchTheNextChangeOfItsKey() {
        Creation first = begin("a");
        attempts.close("a");
        Creation second = begin("a");

        attempts.answered(first, FAILED, NOW);

        assertThat(attempts.underWay("a")).isSameAs(second);
    }

    @Test
    void aBatchRefusedTogetherBacksOffOnce() {
        Stream.of("a", "b", "c").map(this::begin).toList().forEach(pod -> attempts.answered(pod, REFUSED, NOW));

        assertThat(attempts.nextRetry(NOW)).contains(NOW.plusMillis(200));
    }

    @Test
    void aRefusalIsToldOnceAndStandsUntilASuccess() {
        assertThat(attempts.answered(begin("a"), REFUSED, NOW)).contains("over quota");
        assertThat(attempts.answered(begin("a"), REFUSED, NOW.plusSeconds(1))).isEmpty();
        Creation retry = begin("a");
        assertThat(attempts.trouble("task")).contains("over quota");

        attempts.answered(retry, Outcome.ACCEPTED, NOW.plusSeconds(2));

        assertThat(attempts.trouble("task")).isEmpty();
    }

    @Test
    void aFailureWithoutAVerdictIsToldOnlyIfItPersists() {
        assertThat(IntStream.range(0, 3).mapToObj(i -> attempts.answered(begin("a"), FAILED, NOW.plusSeconds(i))))
                .containsExactly(Optional.empty(), Optional.empty(), Optional.of("timed out"));
    }
}
