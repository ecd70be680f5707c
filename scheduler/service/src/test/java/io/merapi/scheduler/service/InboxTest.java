package io.merapi.scheduler.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class InboxTest {
    @Test
    void aStandbyKeepsOnlyWhatExistsAndALeaderHearsEverything() throws InterruptedException {
        var inbox = new Inbox();
        inbox.put("a", new Change.PriorityClassSet("a", 1, false));
        inbox.put("b", new Change.PriorityClassSet("b", 1, false));
        inbox.put("a", new Change.PriorityClassSet("a", 2, false));
        inbox.remove("b", new Change.PriorityClassGone("b"));

        inbox.open();
        inbox.remove("a", new Change.PriorityClassGone("a"));

        assertThat(inbox.take(Duration.ZERO))
                .containsExactly(new Change.PriorityClassSet("a", 2, false), new Change.PriorityClassGone("a"));
    }

    @Test
    void aWaitMayBeLongerThanNanosecondsCanCount() throws InterruptedException {
        var inbox = new Inbox();
        inbox.open();
        inbox.add(new Change.NodeGone("n"));

        assertThat(inbox.take(Duration.ofSeconds(9_223_372_036L).plusMinutes(2)))
                .containsExactly(new Change.NodeGone("n"));
    }
}
