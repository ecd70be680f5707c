package io.merapi.api.queuetree;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueTreeTest {
    /** Each queue is written as "name>parent". */
    private static QueueTree<String> tree(String... queues) {
        return new QueueTree<>(List.of(queues), queue -> queue.split(">", -1)[0], queue -> queue.split(">", -1)[1]);
    }

    @Test
    void aQueueWithoutAParentIsAChildOfRootWhichIsNoAncestor() {
        QueueTree<String> tree = tree("root>", "b>root", "a>", "leaf>a");

        assertThat(tree.children("root")).containsExactly("a>", "b>root");
        assertThat(tree.lineage("leaf>a")).containsExactly("leaf>a", "a>");
        assertThat(tree.effectiveParent("leaf>a")).contains("a>");
        assertThat(tree.effectiveParent("a>")).isEmpty();
        assertThat(Stream.of("root", "a", "b", "leaf").filter(tree::isLeaf)).containsExactly("b", "leaf");
    }

    @Test
    void aQueueWhoseParentIsMissingOrItselfIsAtTheTop() {
        QueueTree<String> tree = tree("orphan>gone", "self>self");

        assertThat(tree.effectiveParent("orphan>gone")).isEmpty();
        assertThat(tree.effectiveParent("self>self")).isEmpty();
        assertThat(tree.isLeaf("self")).isTrue();
    }

    @Test
    void aCycleIsBrokenAtTheQueueWhoseNameSortsLast() {
        QueueTree<String> tree = tree("a>c", "b>a", "c>b", "z>a");

        assertThat(tree.all().stream()
                        .filter(queue -> tree.effectiveParent(queue).isEmpty()))
                .containsExactly("c>b");
        assertThat(tree.lineage("z>a")).containsExactly("z>a", "a>c", "c>b", "b>a");
        assertThat(tree.levelsBelow("a>c", _ -> true)).containsExactly(List.of("b>a", "z>a"), List.of("c>b"));
    }
}
