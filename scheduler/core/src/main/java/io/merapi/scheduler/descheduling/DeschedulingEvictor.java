package io.merapi.scheduler.descheduling;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.preemption.DisruptionBudgetTracker;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Evicts pods for one pass of a descheduler, within the eviction protections and the disruption budgets. */
final class DeschedulingEvictor {
    private final ClusterCache cache;
    private final Framework framework;
    private final CurrentCycle cycle;
    private final DisruptionBudgetTracker disruptionBudgetTracker;

    DeschedulingEvictor(ClusterCache cache, Framework framework, CurrentCycle cycle) {
        this.cache = cache;
        this.framework = framework;
        this.cycle = cycle;
        this.disruptionBudgetTracker = new DisruptionBudgetTracker(cache, framework);
    }

    /** The node's bound pods whose gangs have no binds in flight, the highest index first. */
    static Stream<PodInfo> evictablePods(NodeInfo node) {
        return node.assignments().stream()
                .flatMap(assignment -> Stream.ofNullable(assignment.pod()))
                .filter(pod -> PodStage.CONFIRMED.contains(pod.stage())
                        && Optional.ofNullable(pod.gang())
                                .filter(gang -> gang.pods().count(PodStage.ASSUMED) == 0)
                                .isPresent())
                .sorted(PodInfo.ORDER.reversed());
    }

    /** Evicts all of the pods, or none if one is protected. Says whether it did. */
    boolean evict(Gang gang, List<PodInfo> pods, String message) {
        if (pods.isEmpty()
                || pods.stream().anyMatch(pod -> framework.protections().of(pod, gang, cycle.now()) != null)
                || disruptionBudgetTracker.objection(pods) != null) {
            return false;
        }
        pods.forEach(pod -> disruptionBudgetTracker.spend(pod, 1));
        pods.forEach(cache.pods()::markVictim);
        cycle.evict(gang, pods, message);
        return true;
    }
}
