package io.merapi.controller.core.queue;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.CommandTargetKind;
import io.merapi.api.scheduling.QueueState;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A queue's next state, from its parent, its PodGroups and Commands. */
class QueuePlannerTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # state | marked | parent  | empty | next write
                    | false  | OPEN    | true  | SetState[state=OPEN]
                    | false  |         | true  | SetState[state=OPEN]
                    | false  | CLOSED  | true  | MarkClosedByParent[closed=true]
            OPEN    | false  | OPEN    | true  |
            OPEN    | false  | CLOSING | true  | MarkClosedByParent[closed=true]
            OPEN    | true   | CLOSING | true  | SetState[state=CLOSED]
            OPEN    | true   | CLOSED  | false | SetState[state=CLOSING]
            OPEN    | true   | OPEN    | true  | MarkClosedByParent[closed=false]
            CLOSING | false  | OPEN    | false |
            CLOSING | false  | OPEN    | true  | SetState[state=CLOSED]
            CLOSING | true   | OPEN    | false | SetState[state=OPEN]
            CLOSED  | false  | OPEN    | true  |
            CLOSED  | false  | CLOSED  | true  |
            CLOSED  | true   | OPEN    | true  | SetState[state=OPEN]
            CLOSED  | true   |         | true  |
            UNKNOWN | false  | OPEN    | true  |
            """)
    void theStateFollowsTheParentAndTheGroups(
            QueueState state, boolean marked, QueueState parent, boolean empty, String next) {
        var queue = new QueueStateFacts("child", "parent", state, marked, false);
        QueueStateFacts above = parent == null ? null : new QueueStateFacts("parent", "root", parent, false, false);

        assertThat(QueuePlanner.plan(queue, above, empty).map(Object::toString)).isEqualTo(Optional.ofNullable(next));
    }

    @Test
    void aQueueWithNoParentGoesUnderRoot() {
        assertThat(QueuePlanner.plan(new QueueStateFacts("team", "", QueueState.OPEN, false, false), null, true))
                .contains(new QueueAction.SetParent("root"));
    }

    @Test
    void rootHasNoParentAndCannotBeClosed() {
        assertThat(QueuePlanner.plan(new QueueStateFacts("root", "", QueueState.OPEN, false, false), null, true))
                .isEmpty();
        assertThat(QueuePlanner.plan(new QueueStateFacts("root", "", QueueState.CLOSED, false, false), null, true))
                .contains(new QueueAction.SetState(QueueState.OPEN));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # action    | queue | state   | marked | parent | empty | next write
            CLOSE_QUEUE | child | OPEN    | false  | OPEN   | true  | SetState[state=CLOSED]
            CLOSE_QUEUE | child | UNKNOWN | false  | OPEN   | false | SetState[state=CLOSING]
            CLOSE_QUEUE | child | CLOSED  | true   | CLOSED | true  | MarkClosedByParent[closed=false]
            CLOSE_QUEUE | child | CLOSING | false  | OPEN   | false | is carried out
            CLOSE_QUEUE | root  | OPEN    | false  | OPEN   | true  | root cannot be closed
            OPEN_QUEUE  | child | CLOSING | false  | OPEN   | false | SetState[state=OPEN]
            OPEN_QUEUE  | child | CLOSED  | true   | CLOSED | true  | must be opened first
            OPEN_QUEUE  | child | OPEN    | false  | OPEN   | true  | is carried out
            SYNC_QUEUE  | child | CLOSED  | true   | CLOSED | true  | is carried out
            """)
    void aCommandGoesOnlyOnceTheQueueIsAsItAsks(
            Action action,
            String name,
            QueueState state,
            boolean marked,
            QueueState parent,
            boolean empty,
            String next) {
        var command = new CommandFacts(
                new ObjectRef("ns", "c", "c1"),
                Instant.EPOCH,
                "1",
                CommandTargetKind.QUEUE,
                new ObjectRef("", name, "q1"),
                action);

        assertThat(QueuePlanner.planCommand(
                                command,
                                new QueueStateFacts(name, "parent", state, marked, false),
                                new QueueStateFacts("parent", "root", parent, false, false),
                                empty)
                        .toString())
                .contains(next);
    }
}
