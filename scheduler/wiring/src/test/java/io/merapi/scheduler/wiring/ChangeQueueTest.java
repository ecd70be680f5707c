package io.merapi.scheduler.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChangeQueueTest {
    @Test
    void aStandbyKeepsOnlyWhatExistsAndALeaderGetsEveryChange() throws InterruptedException {
        var changeQueue = new ChangeQueue();
        changeQueue.put("a", new Change.PriorityClassSet("a", 1, false));
        changeQueue.put("b", new Change.PriorityClassSet("b", 1, false));
        changeQueue.put("a", new Change.PriorityClassSet("a", 2, false));
        changeQueue.remove("b", new Change.PriorityClassDeleted("b"));

        changeQueue.open();
        changeQueue.remove("a", new Change.PriorityClassDeleted("a"));

        assertThat(changeQueue.take(Duration.ZERO))
                .containsExactly(new Change.PriorityClassSet("a", 2, false), new Change.PriorityClassDeleted("a"));
    }

    @Test
    void aWaitMayBeLongerThanNanosecondsCanCount() throws InterruptedException {
        var changeQueue = new ChangeQueue();
        changeQueue.open();
        changeQueue.add(new Change.NodeDeleted("n"));

        assertThat(changeQueue.take(Duration.ofSeconds(9_223_372_036L).plusMinutes(2)))
                .containsExactly(new Change.NodeDeleted("n"));
    }
}
