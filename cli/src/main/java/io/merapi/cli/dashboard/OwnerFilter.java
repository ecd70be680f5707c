package io.merapi.cli.dashboard;

import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueueObjects;
import java.util.Map;
import java.util.function.Predicate;

/** The page's filters by namespace, queue and user, for the routes whose data is too large for the page to filter. */
final class OwnerFilter {
    static final OwnerFilter NONE = new OwnerFilter("", "", _ -> true, "");

    private final String namespace;
    private final String queue;
    private final Predicate<String> atOrBelowQueue;
    private final String user;

    private OwnerFilter(String namespace, String queue, Predicate<String> atOrBelowQueue, String user) {
        this.namespace = namespace;
        this.queue = queue;
        this.atOrBelowQueue = atOrBelowQueue;
        this.user = user;
    }

    static OwnerFilter of(Map<String, String> query, ClusterSnapshot cluster) {
        String queue = query.getOrDefault("queue", "");
        return new OwnerFilter(
                query.getOrDefault("namespace", ""),
                queue,
                QueueObjects.atOrBelow(queue, cluster.all(Queue.class)),
                query.getOrDefault("user", ""));
    }

    boolean isEmpty() {
        return namespace.isEmpty() && queue.isEmpty() && user.isEmpty();
    }

    boolean accepts(String itsNamespace, String itsQueue, String itsUser) {
        return (namespace.isEmpty() || namespace.equals(itsNamespace)) && acceptsInAnyNamespace(itsQueue, itsUser);
    }

    boolean acceptsInAnyNamespace(String itsQueue, String itsUser) {
        return atOrBelowQueue.test(itsQueue) && (user.isEmpty() || user.equals(itsUser));
    }
}
