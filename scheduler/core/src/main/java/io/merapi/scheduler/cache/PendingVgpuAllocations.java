package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The pods that a node's vGPU device plugin may act on, by node. It includes pods that the cache has no other use for. */
public final class PendingVgpuAllocations {
    /** {@code since} is when this process first saw it. A tenant can forge the times on the pod. */
    public record Entry(PendingVgpuAllocation allocation, Instant since) {}

    private final Map<String, Entry> byPod = new HashMap<>();
    private final Map<String, Map<String, Entry>> byNode = new HashMap<>();
    private final ClusterEventCounters events;

    PendingVgpuAllocations(ClusterEventCounters events) {
        this.events = events;
    }

    public Collection<Entry> on(String node) {
        return byNode.getOrDefault(node, Map.of()).values();
    }

    /** The node is free for the next pod, although no watch event says so. */
    void bindFailed() {
        events.record(ClusterEvent.VGPU_ALLOCATION_CHANGED);
    }

    /** Sets what is pending for a pod, or with null removes it. */
    void update(String uid, @Nullable PendingVgpuAllocation allocation, Instant now) {
        Entry before = byPod.remove(uid);
        if (before != null) {
            byNode.computeIfPresent(
                    before.allocation().node(), (_, pods) -> pods.remove(uid) != null && pods.isEmpty() ? null : pods);
        }
        if (allocation != null) {
            var entry = new Entry(allocation, before == null ? now : before.since());
            byPod.put(uid, entry);
            byNode.computeIfAbsent(allocation.node(), _ -> new TreeMap<>()).put(uid, entry);
        }
        events.recordIf(before != null || allocation != null, ClusterEvent.VGPU_ALLOCATION_CHANGED);
    }
}
