package io.merapi.cli.objects;

import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;

/** Reads the tree and the states of Queue objects. */
public final class QueueObjects {
    private QueueObjects() {}

    public static QueueTree<KubeObject> tree(ClusterSnapshot cluster) {
        return new QueueTree<>(cluster.all(Queue.class), KubeObject::name, QueueObjects::parentOf);
    }

    public static String parentOf(KubeObject queue) {
        return QueueTree.parentOrRoot(queue.textAt("/spec/parent"));
    }

    public static boolean isClosedOrClosing(KubeObject queue) {
        return QueueState.isClosedOrClosing(
                QueueState.of(queue.textAt("/status/state")).orElse(null));
    }
}
