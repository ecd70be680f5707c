package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.PodContext;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * The entry point of placement. It creates {@link PlacementAttempt}s, and keeps each pod shape's {@link
 * FeasibleNodesCache} between them.
 */
public final class Placer {
    private static final long MAX_CACHE_SIZE = 1_500_000;
    private static final int TRIM_EVERY = 256;

    private final ClusterCache cache;
    private final Framework framework;
    /** Least recently used first. */
    private final Map<Shape, FeasibleNodesCache> feasibleNodes = new LinkedHashMap<>(16, 0.75f, true);

    private int addedSinceTrim;

    public Placer(ClusterCache cache, Framework framework) {
        this.cache = cache;
        this.framework = framework;
    }

    public PlacementAttempt attempt(QueueInfo queue, GangRequest request) {
        if (addedSinceTrim >= TRIM_EVERY) {
            trimCache();
        }
        return new PlacementAttempt(cache, framework, this::feasibleNodes, queue, request, _ -> true);
    }

    /** Whether such a pod may take over an assignment that was made before the pod existed. */
    public boolean isFeasible(PodSetKey podSetKey, Assignment assignment) {
        Shape shape = podSetKey.shape();
        FeasibleNodesCache known = feasibleNodes(shape);
        NodeClass nodeClass = assignment.node().nodeClass();
        return nodeClass != null
                && assignment.isFor(shape)
                && known.isFeasible(nodeClass)
                && !cache.rejections()
                        .avoidedBy(shape)
                        .containsKey(assignment.node().name())
                && (podSetKey.constraints().equals(assignment.constraints())
                        || (assignment.constraints().isNone() && framework.canIgnore(podSetKey.constraints())));
    }

    /**
     * Whether these nodes pass the cached filters for the shape. A new shape can split node classes, so call {@link
     * #pools} before listing the classes.
     */
    public boolean isFeasible(Shape shape, NodeClass nodeClass) {
        return feasibleNodes(shape).isFeasible(nodeClass);
    }

    /**
     * Whether the pod's assignment still passes the per-node filters. Since it was made, a pod with anti-affinity may
     * have been bound, or a revocable zone may have closed.
     */
    public boolean isStillFeasible(PodInfo pod, Gang gang) {
        Assignment assignment = requireNonNull(pod.assignment());
        // A change to a node releases the holds on it, but not the assignment of a pod whose bind was in flight. If
        // that bind failed, the node must be checked again.
        if (pod.bindFailure() != null && !isFeasibleOnNode(pod.podSetKey().shape(), assignment.node())) {
            return false;
        }
        return assignment.constraints().isNone()
                || framework
                                .perNodeChecks(new PodContext(gang, pod.podSetKey(), gang::assignments, assignment))
                                .filterReason(assignment.node())
                        == null;
    }

    private boolean isFeasibleOnNode(Shape shape, NodeInfo node) {
        FeasibleNodesCache known = feasibleNodes(shape);
        NodeClass nodeClass = node.nodeClass();
        return nodeClass != null && known.isFeasible(nodeClass);
    }

    /** The pools that have a feasible node for this shape, whatever runs there now. */
    public Set<Pool> pools(Shape shape) {
        return feasibleNodes(shape).capacityWhenEmpty().keySet();
    }

    /** On first use of a shape, this also splits node classes by the labels that the shape selects. */
    FeasibleNodesCache feasibleNodes(Shape shape) {
        return feasibleNodes.computeIfAbsent(shape, _ -> {
            addedSinceTrim++;
            return new FeasibleNodesCache(shape, cache.nodes(), framework);
        });
    }

    private void trimCache() {
        addedSinceTrim = 0;
        if (cache.nodes().mergeClassesIfTooMany()) {
            feasibleNodes.clear();
        }
        long size = feasibleNodes.values().stream()
                .mapToLong(FeasibleNodesCache::size)
                .sum();
        for (Iterator<FeasibleNodesCache> eldest = feasibleNodes.values().iterator();
                size > MAX_CACHE_SIZE;
                eldest.remove()) {
            size -= eldest.next().size();
        }
    }
}
