package io.merapi.client.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.client.transport.Request;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WriteQueueTest {
    private final WriteQueue queue = new WriteQueue(8);

    @Test
    void aSmallJobDoesNotQueueBehindAHugeOne() {
        IntStream.range(0, 100).forEach(i -> add(Lane.DECISIONS, "huge", "h" + i));
        add(Lane.DECISIONS, "small", "s0");
        add(Lane.DECISIONS, "small", "s1");
        assertThat(keys(start())).startsWith("h0", "s0", "h1", "s1").hasSize(8);
    }

    @Test
    void aJobWhoseRequestsHangLeavesSlotsForOthers() {
        IntStream.range(0, 100).forEach(i -> add(Lane.DECISIONS, "hanging", "h" + i));
        assertThat(start()).hasSize(6);
        add(Lane.DECISIONS, "other", "o");
        assertThat(keys(start())).containsExactly("o");
    }

    @Test
    void reportsWaitForDecisionsButStatusKeepsOneSlot() {
        add(Lane.EVENTS, "a", "event");
        add(Lane.POD_CONDITIONS, "a", "condition");
        add(Lane.STATUS, "a", "status1");
        add(Lane.STATUS, "a", "status2");
        IntStream.range(0, 100).forEach(i -> add(Lane.DECISIONS, "job" + i, "bind" + i));
        assertThat(keys(start())).filteredOn(key -> !key.startsWith("bind")).containsExactly("status1");
    }

    @Test
    void aDecisionFindsASlotHoweverManyReportsWait() {
        for (Lane lane : List.of(Lane.EVENTS, Lane.PROGRESS, Lane.POD_CONDITIONS, Lane.STATUS)) {
            IntStream.range(0, 100).forEach(i -> add(lane, "job" + i, lane + "/" + i));
            assertThat(start()).isNotEmpty();
        }
        add(Lane.DECISIONS, "job0", "bind");
        assertThat(keys(start())).containsExactly("bind");
    }

    @Test
    void onlyTheLatestWriteOfAKeyFollowsTheOneInFlight() {
        Write first = add(Lane.STATUS, "a", "key");
        assertThat(start()).containsExactly(first);
        add(Lane.STATUS, "a", "key");
        Write latest = add(Lane.DECISIONS, "a", "key");
        assertThat(start()).isEmpty();
        queue.done(first);
        assertThat(start()).containsExactly(latest);
        queue.done(latest);
        assertThat(Lane.values()).noneMatch(queue::busy);
    }

    @Test
    void aCancelledWriteIsNeverSent() {
        add(Lane.POD_CONDITIONS, "a", "key");
        assertThat(queue.cancel("key")).isTrue();
        assertThat(start()).isEmpty();
    }

    @Test
    void onlyEventsAreDropped() {
        for (int i = 0; i <= WriteQueue.MAX_WAITING_EVENTS; i++) {
            add(Lane.EVENTS, "a", "event" + i);
            add(Lane.POD_CONDITIONS, "a", "condition" + i);
        }
        assertThat(queue.waiting(Lane.EVENTS)).isEqualTo(WriteQueue.MAX_WAITING_EVENTS);
        assertThat(queue.waiting(Lane.POD_CONDITIONS)).isEqualTo(WriteQueue.MAX_WAITING_EVENTS + 1);
    }

    @Test
    void onlyProgressAndEventsWaitForABurstToPass() {
        Arrays.stream(Lane.values()).forEach(lane -> add(lane, "a", lane.name()));
        assertThat(keys(Stream.generate(() -> queue.next(true))
                        .takeWhile(Objects::nonNull)
                        .toList()))
                .containsExactly("DECISIONS", "STATUS", "POD_CONDITIONS");
        assertThat(keys(start())).containsExactly("PROGRESS", "EVENTS");
    }

    @Test
    void progressKeepsASlotBesideEndlessDecisionsOnceItIsNotDeferred() {
        add(Lane.PROGRESS, "a", "progress1");
        add(Lane.PROGRESS, "a", "progress2");
        IntStream.range(0, 100).forEach(i -> add(Lane.DECISIONS, "job" + i, "bind" + i));
        assertThat(keys(start())).filteredOn(key -> !key.startsWith("bind")).containsExactly("progress1");
    }

    @Test
    void eventsAreNoLongerDeferredWhenTheyCouldSoonBeDropped() {
        IntStream.range(1, WriteQueue.MAX_WAITING_EVENTS / 2).forEach(i -> add(Lane.EVENTS, "a", "event" + i));
        assertThat(queue.next(true)).isNull();
        add(Lane.EVENTS, "a", "one more");
        assertThat(queue.next(true).key()).isEqualTo("event1");
    }

    private Write add(Lane lane, String owner, String key) {
        var write = new Write(lane, owner, key, () -> Request.get(key), _ -> {});
        queue.add(write);
        return write;
    }

    private List<Write> start() {
        return Stream.generate(() -> queue.next(false))
                .takeWhile(Objects::nonNull)
                .toList();
    }

    private static List<String> keys(List<Write> writes) {
        return writes.stream().map(Write::key).toList();
    }
}
