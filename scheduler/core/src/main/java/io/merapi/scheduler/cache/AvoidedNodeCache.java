package io.merapi.scheduler.cache;

import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.api.labels.Requirement;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;

/**
 * The nodes to avoid, by the shape of the pod that their kubelet rejected. Such a node looks empty, so without this it
 * would be the first choice for every replacement.
 */
public final class AvoidedNodeCache {
    private static final Duration LONGEST = Duration.ofMinutes(10);
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(10), LONGEST);

    /**
     * What a kubelet judges a pod by. It leaves out tolerations, which the API server adds to, and preferences, which
     * no kubelet looks at.
     */
    private record Key(
            Map<String, Long> requests, List<Requirement> selector, List<List<Requirement>> affinity, String gpuKind) {
        static Key of(PodNodeRequirements requirements) {
            return new Key(
                    requirements.requests(),
                    requirements.constraints().selector(),
                    requirements.constraints().affinity(),
                    requirements.hardware().gpuKind());
        }
    }

    private record ShapeOnNode(Key key, String node) {}

    private record Entry(ShapeOnNode place, AvoidedNode avoided) {}

    private final Map<Key, NavigableMap<String, AvoidedNode>> avoided = new HashMap<>();
    private final Queue<Entry> byEnd =
            new PriorityQueue<>(Comparator.comparing(entry -> entry.avoided().until()));
    /**
     * The back-offs that ended in the last 10 minutes, the earliest first. Another rejection by the same node doubles
     * its back-off.
     */
    private final Map<ShapeOnNode, AvoidedNode> ended = new LinkedHashMap<>();

    private final Map<ObjectRef, AvoidedNode> unreported = new LinkedHashMap<>();
    private final ClusterEventCounters events;

    AvoidedNodeCache(ClusterEventCounters events) {
        this.events = events;
    }

    /** The nodes that pods of this shape avoid, by name. */
    public NavigableMap<String, AvoidedNode> avoidedBy(Shape shape) {
        return avoided.isEmpty()
                ? Collections.emptyNavigableMap()
                : avoided.getOrDefault(Key.of(shape.requirements()), Collections.emptyNavigableMap());
    }

    public Optional<Instant> nextEnd() {
        return Optional.ofNullable(byEnd.peek()).map(entry -> entry.avoided().until());
    }

    /** The back-offs that have begun since the last call, by the pod that was rejected. */
    public Map<ObjectRef, AvoidedNode> takeUnreported() {
        if (unreported.isEmpty()) {
            return Map.of();
        }
        var taken = new LinkedHashMap<>(unreported);
        unreported.clear();
        return taken;
    }

    /** Says whether a back-off has begun. Pods that were bound together are rejected together, and count once. */
    boolean add(Change.PodRejectedByKubelet rejection, Instant now) {
        var shapeOnNode = new ShapeOnNode(Key.of(rejection.requirements()), rejection.node());
        if (isAvoided(shapeOnNode)) {
            return false;
        }
        AvoidedNode last = ended.remove(shapeOnNode);
        int rejections = last == null ? 1 : last.rejections() + 1;
        var node = new AvoidedNode(
                rejection.node(),
                rejection.reason(),
                rejections,
                now.plus(BACKOFF.after(rejections)).truncatedTo(ChronoUnit.SECONDS));
        begin(shapeOnNode, node);
        unreported.put(rejection.pod(), node);
        return true;
    }

    /** After a restart, reads the avoided nodes back from a waiting pod's condition. */
    void resume(PodInfo pod, Instant now) {
        UnschedulableCondition report = pod.facts.unschedulableCondition();
        if (report != null && pod.stage == PodStage.WAITING) {
            for (AvoidedNode node : AvoidedNode.listedIn(report.message())) {
                var shapeOnNode = new ShapeOnNode(Key.of(pod.shape.requirements()), node.node());
                if (!isAvoided(shapeOnNode) && !node.until().isAfter(now.plus(LONGEST))) {
                    begin(shapeOnNode, node);
                }
            }
        }
    }

    void expire(Instant now) {
        while (!byEnd.isEmpty() && !byEnd.element().avoided().until().isAfter(now)) {
            Entry over = byEnd.remove();
            avoided.computeIfPresent(over.place().key(), (_, nodes) -> {
                nodes.remove(over.place().node());
                return nodes.isEmpty() ? null : nodes;
            });
            ended.put(over.place(), over.avoided());
            events.record(ClusterEvent.NODE_BACKOFF_CHANGED);
        }
        for (var each = ended.values().iterator();
                each.hasNext() && each.next().until().plus(LONGEST).isBefore(now); ) {
            each.remove();
        }
    }

    private boolean isAvoided(ShapeOnNode shapeOnNode) {
        return avoided.getOrDefault(shapeOnNode.key(), Collections.emptyNavigableMap())
                .containsKey(shapeOnNode.node());
    }

    private void begin(ShapeOnNode shapeOnNode, AvoidedNode node) {
        avoided.computeIfAbsent(shapeOnNode.key(), _ -> new TreeMap<>()).put(shapeOnNode.node(), node);
        byEnd.add(new Entry(shapeOnNode, node));
        events.record(ClusterEvent.NODE_BACKOFF_CHANGED);
    }
}
