package io.merapi.cli.objects;

import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.inmemory.store.StoredObject;

/** Reads the tree and the states of Queue objects. */
public final class QueueObjects {
    private QueueObjects() {}

    public static QueueTree<StoredObject> tree(ClusterSnapshot cluster) {
        return new QueueTree<>(cluster.all(Queue.class), StoredObject::name, QueueObjects::parentOf);
    }

    public static String parentOf(StoredObject queue) {
        return QueueTree.parentOrRoot(queue.text("/spec/parent"));
    }

    public static boolean isClosedOrClosing(StoredObject queue) {
        return QueueState.isClosedOrClosing(
                QueueState.of(queue.text("/status/state")).orElse(null));
    }
}
