package io.merapi.scheduler.pastuse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Since when each queue has had waiting pods without a break, as far as this scheduler has seen. */
public final class QueueWaits {
    private final ClusterCache cache;
    private final Map<QueueInfo, Instant> since = new HashMap<>();
    private long usageVersion = -1;

    QueueWaits(ClusterCache cache) {
        this.cache = cache;
    }

    /** Called at the end of a cycle. */
    public void update() {
        if (usageVersion != cache.queues().usageVersion()) {
            usageVersion = cache.queues().usageVersion();
            since.keySet().removeIf(queue -> queue.demand().isEmpty());
            for (QueueInfo queue : cache.queues().all()) {
                if (!queue.demand().isEmpty()) {
                    since.putIfAbsent(queue, cache.now());
                }
            }
        }
    }

    boolean hasWaitedSince(QueueInfo queue, Instant time) {
        return !since.getOrDefault(queue, Instant.MAX).isAfter(time);
    }
}
