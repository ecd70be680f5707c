package io.merapi.scheduler.nodereservation;

import io.merapi.api.Backoff;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.EvictionProtections;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.preemption.DisruptionBudgetTracker;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out {@code evictRunning} for one pass. Like kubectl drain, it keeps to disruption budgets, but not to the
 * protections that hold only against other jobs.
 */
final class RemainingPodEvictor {
    /** Pods with a nodeName need no scheduler, so their owner puts them straight back. */
    private static final Backoff AGAIN = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private static final class Evictions implements FeatureStates.State {
        int count;
        Instant nextAt = Instant.MIN;
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final CurrentCycle cycle;
    private final DisruptionBudgetTracker budgets;
    private boolean evictedAny;

    RemainingPodEvictor(ClusterCache cache, Framework framework, CurrentCycle cycle) {
        this.cache = cache;
        this.framework = framework;
        this.cycle = cycle;
        this.budgets = new DisruptionBudgetTracker(cache, framework);
    }

    boolean evictedAny() {
        return evictedAny;
    }

    /** Returns what protects the first gang that must stay, worded to follow "protected by", or null. */
    @Nullable
    String evict(NodeReservationTerms reservation, ReservedNodes nodes) {
        String first = null;
        for (var staying : nodes.stayingByGang().entrySet()) {
            Gang gang = staying.getKey();
            Evictions earlier = gang.featureStates().get(Evictions.class, Evictions::new);
            // A pod whose bind is in flight cannot be evicted yet, and the others must not go without it.
            if (gang.pods().count(PodStage.ASSUMED) == 0 && !earlier.nextAt.isAfter(cycle.now())) {
                List<PodInfo> victims = canSpareAll(gang, staying.getValue())
                        ? staying.getValue()
                        : gang.pods().in(PodStage.CONFIRMED);
                String protection = protection(victims);
                first = first != null ? first : protection;
                if (protection == null) {
                    victims.forEach(pod -> budgets.spend(pod, 1));
                    victims.forEach(cache.pods()::markVictim);
                    cycle.evict(gang, victims, "evicted for " + reservation.describe());
                    earlier.nextAt = cycle.now().plus(AGAIN.after(++earlier.count));
                    evictedAny = true;
                }
            }
        }
        return first;
    }

    private @Nullable String protection(List<PodInfo> victims) {
        return victims.stream()
                .flatMap(pod -> Stream.ofNullable(framework.protections().fromNodeReservation(pod, cycle.now())))
                .map(EvictionProtections.Protection::protectedBy)
                .findFirst()
                .orElse(budgets.objection(victims));
    }

    private static boolean canSpareAll(Gang gang, List<PodInfo> pods) {
        return pods.size() <= gang.extraPods()
                && pods.stream().allMatch(gang::canSpare)
                && pods.stream()
                        .collect(Collectors.groupingBy(pod -> pod.facts().role(), Collectors.counting()))
                        .entrySet()
                        .stream()
                        .allMatch(role -> role.getValue() <= gang.extraPods(role.getKey()));
    }
}
