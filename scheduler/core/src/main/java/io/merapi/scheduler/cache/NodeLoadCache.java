package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.NodeLoad;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The last measurement of how busy the nodes are. */
public final class NodeLoadCache {
    private static final Duration MAX_AGE = Duration.ofMinutes(5);

    private Map<String, NodeLoad> byNode = Map.of();
    private @Nullable Instant expiry;
    private final ClusterEventCounters events;

    NodeLoadCache(ClusterEventCounters events) {
        this.events = events;
    }

    /** Null for a node that was not measured, or not lately. */
    public @Nullable NodeLoad of(NodeInfo node) {
        return byNode.get(node.name());
    }

    public boolean isEmpty() {
        return byNode.isEmpty();
    }

    public @Nullable Instant expiry() {
        return expiry;
    }

    void update(Map<String, NodeLoad> measured, Instant now) {
        byNode = measured;
        expiry = measured.isEmpty() ? null : now.plus(MAX_AGE);
        events.record(ClusterEvent.NODE_LOAD_CHANGED);
    }

    void expire(Instant now) {
        if (expiry != null && !expiry.isAfter(now)) {
            update(Map.of(), now);
        }
    }
}
