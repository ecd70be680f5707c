package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Evicts pods from a node that two binds filled at once. The API server does not check capacity, so another scheduler,
 * or a former leader, can bind pods to the same capacity. A node that merely shrank is left alone: its pods run, and
 * its devices may be back in a moment.
 */
public final class OverbookedNodeRepair {

    /** The kubelet gets this long to act first. It rejects one of the pods, and knows which one has not started. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    /** A pod that was bound longer ago than this had no part in a race. */
    private static final Duration RACE_WINDOW = Duration.ofMinutes(5);

    /** Stands for an overbooked card, on a node whose cards have enough in total. */
    private static final ResourceVector PART_OF_A_CARD =
            ResourceVector.of(ResourceIndex.ANY_GPU + 1, resource -> resource == ResourceIndex.ANY_GPU ? 1 : 0);

    private final ClusterCache cache;
    private final Framework framework;

    public OverbookedNodeRepair(ClusterCache cache, Framework framework) {
        this.cache = cache;
        this.framework = framework;
    }

    /** Returns true if anything was evicted. */
    public boolean repair(CurrentCycle cycle) {
        var unexpected = cache.pods().unexpectedlyBound();
        if (unexpected.isEmpty()) {
            return false;
        }
        int before = cycle.effects().size();
        unexpected.entrySet().removeIf(seen -> !isRecent(seen.getValue(), cycle) || !mayOverbook(seen.getKey()));
        unexpected.forEach((pod, seen) -> {
            cycle.wakeBy(seen.plus(GRACE));
            if (!seen.plus(GRACE).isAfter(cycle.now())) {
                repairNode(requireNonNull(pod.assignment()), cycle);
            }
        });
        return cycle.effects().size() > before;
    }

    /**
     * Whether the pod's node may be overbooked. Pods whose bind is in flight count, and so do victims, whose eviction
     * may yet fail. A node that is not known may turn out to be too small.
     */
    private static boolean mayOverbook(PodInfo pod) {
        Assignment assignment = pod.assignment();
        if (assignment == null || !assignment.node().isOverbooked()) {
            return false;
        }
        return assignment.node().nodeClass() == null
                || !excess(assignment, other -> other.state() == Assignment.State.BOUND)
                        .isZero();
    }

    /**
     * Evicts our recently bound pods, the cheapest first, unless that cannot be enough. A pod that its gang cannot
     * spare takes the whole gang with it.
     */
    private void repairNode(Assignment unexpected, CurrentCycle cycle) {
        NodeInfo node = unexpected.node();
        if (lastingExcess(unexpected).isZero()) {
            return;
        }
        List<PodInfo> candidates = candidates(node, cycle);
        ResourceVector freeable = candidates.stream()
                .map(pod -> requireNonNull(pod.assignment()).request())
                .reduce(ResourceVector.NONE, ResourceVector::plus);
        if (!lastingExcess(unexpected).fitsIn(freeable)) {
            return;
        }
        Map<Gang, List<PodInfo>> victims = new LinkedHashMap<>();
        for (PodInfo pod : candidates) {
            if (pod.stage() != PodStage.LEAVING && relieves(requireNonNull(pod.assignment()), unexpected)) {
                Gang gang = requireNonNull(pod.gang());
                List<PodInfo> going =
                        gang.canSpare(pod) ? List.of(pod) : gang.pods().in(PodStage.CONFIRMED);
                going.forEach(cache.pods()::markVictim);
                victims.computeIfAbsent(gang, _ -> new ArrayList<>()).addAll(going);
            }
        }
        victims.forEach((gang, pods) -> cycle.evict(
                gang,
                pods,
                "evicted because node " + node.name()
                        + " was overbooked by a bind that this scheduler had not counted on"));
    }

    /** Whether evicting the candidate would lessen the overbooking. */
    private static boolean relieves(Assignment candidate, Assignment unexpected) {
        ResourceVector excess = lastingExcess(unexpected);
        return excess.equals(PART_OF_A_CARD)
                ? candidate.booking().overlaps(unexpected.booking())
                : excess.positiveResources()
                        .anyMatch(resource -> candidate.request().get(resource) > 0);
    }

    private List<PodInfo> candidates(NodeInfo node, CurrentCycle cycle) {
        Map<Gang, Boolean> free = new HashMap<>();
        return node.assignments().stream()
                .flatMap(assignment -> Stream.ofNullable(assignment.pod()))
                .filter(pod -> PodStage.CONFIRMED.contains(pod.stage())
                        && isRecent(pod.boundAt(), cycle)
                        && pod.gang() != null
                        && free.computeIfAbsent(pod.gang(), gang -> isEvictable(gang, cycle)))
                .sorted(Comparator.comparingInt(OverbookedNodeRepair::evictionCost)
                        .thenComparing(pod -> pod.stage() == PodStage.RUNNING)
                        .thenComparing(Comparator.comparing(PodInfo::boundAt)
                                .thenComparing(PodInfo.ORDER)
                                .reversed()))
                .toList();
    }

    /** How many pods would be evicted with it, itself included. */
    private static int evictionCost(PodInfo pod) {
        Gang gang = requireNonNull(pod.gang());
        return gang.canSpare(pod) ? 1 : gang.pods().count(PodStage.CONFIRMED);
    }

    /** Whether all of the gang's pods may be evicted, since all may have to be. */
    private boolean isEvictable(Gang gang, CurrentCycle cycle) {
        return gang.pods().count(PodStage.ASSUMED) == 0
                && gang.pods().in(PodStage.CONFIRMED).stream()
                        .allMatch(pod -> framework.protections().unconditional(pod.facts()) == null
                                && !isInEvictionBackoff(pod, cycle));
    }

    private static boolean isInEvictionBackoff(PodInfo pod, CurrentCycle cycle) {
        PodInfo.WriteFailure failed = pod.evictionFailure();
        if (failed != null) {
            cycle.wakeBy(failed.retryAt());
        }
        return failed != null && failed.retryAt().isAfter(cycle.now());
    }

    /** The overbooking that will remain if nothing is done. */
    private static ResourceVector lastingExcess(Assignment unexpected) {
        return excess(unexpected, assignment -> isBound(assignment) && !assignment.isLeaving());
    }

    /**
     * How far the counted assignments exceed the node's allocatable. Only resources count that the unexpected pod
     * requests and that the node has any of.
     */
    private static ResourceVector excess(Assignment unexpected, Predicate<Assignment> counted) {
        ResourceVector offered = unexpected.node().allocatable();
        boolean cardOverbooked = unexpected.booking().isCertain()
                && unexpected.node().cardsWith(counted).isOverbooked(unexpected.booking());
        ResourceVector beyond = unexpected
                .node()
                .requestedWithoutDevices(counted)
                .excessOver(offered)
                .max(cardOverbooked ? PART_OF_A_CARD : ResourceVector.NONE);
        return ResourceVector.of(
                beyond.size(),
                resource -> unexpected.requestWithoutDevices().get(resource) > 0 && offered.get(resource) > 0
                        ? beyond.get(resource)
                        : 0);
    }

    private static boolean isBound(Assignment assignment) {
        PodInfo pod = assignment.pod();
        return pod != null && !pod.facts().node().isEmpty();
    }

    private static boolean isRecent(Instant time, CurrentCycle cycle) {
        return time.plus(RACE_WINDOW).isAfter(cycle.now());
    }
}
