package io.merapi.scheduler.descheduling;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.facts.NodeLoad;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.plugins.rescheduling.ReschedulingSettings;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Evicts pods from the nodes that are measured to be too busy, as far as idle nodes have capacity for them. This is
 * Volcano's rescheduling plugin.
 */
final class BusyNodeDescheduler {
    private final ClusterCache cache;
    private final Framework framework;
    private final ReschedulingSettings thresholds;
    private Instant nextAt = Instant.MIN;
    private final ClusterEventCounters.Subscription measurements;

    BusyNodeDescheduler(ClusterCache cache, Framework framework, ReschedulingSettings thresholds) {
        this.cache = cache;
        this.measurements = cache.events().subscribe(Set.of(ClusterEvent.NODE_LOAD_CHANGED));
        this.framework = framework;
        this.thresholds = thresholds;
    }

    void run(CurrentCycle cycle) {
        if (!measurements.hasNew() || nextAt.isAfter(cycle.now())) {
            return;
        }
        measurements.markHandled();
        nextAt = cycle.now().plus(thresholds.interval());
        Map<NodeInfo, ResourceVector> idle = new LinkedHashMap<>();
        measured(load -> load.cpu() < thresholds.lowCpu() && load.memory() < thresholds.lowMemory())
                .forEach(node -> idle.put(node, node.free()));
        var evictor = new DeschedulingEvictor(cache, framework, cycle);
        measured(load -> load.cpu() > thresholds.highCpu() || load.memory() > thresholds.highMemory())
                .forEach(node -> drainExcess(node, idle, evictor));
    }

    /** {@code idle} is the capacity that the idle nodes have left. */
    private void drainExcess(NodeInfo node, Map<NodeInfo, ResourceVector> idle, DeschedulingEvictor evictor) {
        String message = "evicted to move it off node " + node.name() + ", which is busier than rescheduling allows";
        ResourceVector excess = excess(node);
        for (PodInfo pod : DeschedulingEvictor.evictablePods(node)
                .sorted(Comparator.comparingInt(pod -> pod.facts().priority()))
                .toList()) {
            Gang gang = requireNonNull(pod.gang());
            ResourceVector request = pod.podSetKey().shape().request();
            Optional<NodeInfo> destination = idle.keySet().stream()
                    .filter(other -> !other.equals(node)
                            && Objects.equals(other.pool(), node.pool())
                            && !gang.movedOffNodes().contains(other.name())
                            && request.fitsIn(idle.getOrDefault(other, ResourceVector.NONE)))
                    .findFirst();
            if (excess.positiveResources().anyMatch(resource -> request.get(resource) > 0)
                    && destination.isPresent()
                    && mayLeave(pod, gang, node)
                    && evictor.evict(gang, List.of(pod), message)) {
                gang.addMovedOffNode(node.name());
                idle.merge(destination.get(), request, ResourceVector::minus);
                excess = excess.minus(request);
            }
        }
    }

    /** The CPU and memory by which the node is above the high thresholds. */
    private ResourceVector excess(NodeInfo node) {
        NodeLoad load = requireNonNull(cache.loads().of(node));
        return ResourceVector.of(
                2,
                resource -> Math.round(node.allocatable().get(resource)
                        / 100.0
                        * (resource == ResourceIndex.CPU
                                ? load.cpu() - thresholds.highCpu()
                                : load.memory() - thresholds.highMemory())));
    }

    /** Only an extra pod, or one that is its whole gang, is moved: load is no reason to restart a gang. */
    private static boolean mayLeave(PodInfo pod, Gang gang, NodeInfo node) {
        return canGoAnywhere(pod, gang)
                && !gang.movedOffNodes().contains(node.name())
                && (gang.canSpare(pod) || gang.pods().count(PodStage.PLACED) == 1);
    }

    /** A pod with placement constraints is not moved, because its replacement might have nowhere to go but back. */
    private static boolean canGoAnywhere(PodInfo pod, Gang gang) {
        return !pod.facts().preemption().hasNodeConstraints()
                && !pod.podSetKey().constraints().dependOnOtherPods()
                && gang.topology().isNone();
    }

    private List<NodeInfo> measured(Predicate<NodeLoad> which) {
        return cache.nodes()
                .all()
                .filter(node -> requireNonNull(node.pool()).inService()
                        && !cache.nodeReservations().isRestricted(requireNonNull(node.pool()))
                        && Optional.ofNullable(cache.loads().of(node))
                                .filter(which)
                                .isPresent())
                .toList();
    }
}
