package io.merapi.cli.objects;

import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.inmemory.store.StoredObject;
import java.util.Collection;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Reads the tree and the states of Queue objects. */
public final class QueueObjects {
    private QueueObjects() {}

    public static QueueTree<StoredObject> tree(ClusterSnapshot cluster) {
        return new QueueTree<>(cluster.all(Queue.class), StoredObject::name, QueueObjects::parentOf);
    }

    /**
     * Accepts the names of a queue and of those below it, or with an empty name, all. A queue that has been deleted is
     * still accepted by its own name.
     */
    public static Predicate<String> atOrBelow(String queue, Collection<StoredObject> queues) {
        if (queue.isEmpty() || QueueTree.isRoot(queue)) {
            return _ -> true;
        }
        Set<String> names = new HashSet<>(Set.of(queue));
        var tree = new QueueTree<>(queues, StoredObject::name, QueueObjects::parentOf);
        for (StoredObject each : queues) {
            for (var above = Optional.of(each); above.isPresent(); above = tree.effectiveParent(above.get())) {
                if (above.get().name().equals(queue)) {
                    names.add(each.name());
                }
            }
        }
        return names::contains;
    }

    public static String parentOf(StoredObject queue) {
        return QueueTree.parentOrRoot(queue.text("/spec/parent"));
    }

    public static boolean isClosedOrClosing(StoredObject queue) {
        return QueueState.isClosedOrClosing(
                QueueState.of(queue.text("/status/state")).orElse(null));
    }
}
