package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Looks for smaller victims when the plan of one {@link EvictionPlanner} is a reclaim that idles more than it gives. */
final class WasteAvoider {
    private final ClusterCache cache;
    private final Framework framework;
    private final WaitingGangsTrial waitingGangs;
    private final EvictionPlanner planner;
    private long scanCost;

    /** The planner must have found a plan. */
    WasteAvoider(ClusterCache cache, Framework framework, WaitingGangsTrial waitingGangs, EvictionPlanner planner) {
        this.cache = cache;
        this.framework = framework;
        this.waitingGangs = waitingGangs;
        this.planner = planner;
    }

    /**
     * Returns true if the plan is not wasteful, or could be replaced by one that is not. Otherwise the planner is left
     * with the plan that frees the least.
     */
    boolean avoidWaste() {
        EvictionWaste waste = waste();
        if (waste == null) {
            return true;
        }
        scanCost += planner.scanCost();
        List<VictimBundle> others = alternatives();
        List<VictimBundle> small =
                others.stream().filter(waste::couldAvoidWaste).toList();
        if (!small.isEmpty() && replaceIfSmaller(planner.searchAmong(small)) && waste() == null) {
            return true;
        }
        List<VictimBundle> smallestFirst = others.stream()
                .sorted(Comparator.comparingDouble(bundle -> waste.size(bundle.request())))
                .toList();
        return replaceIfSmaller(planner.searchInOrder(smallestFirst)) && waste() == null;
    }

    /** What this has cost beyond the plan, in units of {@link io.merapi.scheduler.feature.ClusterScanRateLimiter}. */
    long scanCost() {
        return scanCost;
    }

    /** Null unless the present plan is a wasteful reclaim. Booked nodes are not waited for. */
    private @Nullable EvictionWaste waste() {
        Set<PreemptionReason> reasons = planner.victims().stream()
                .map(bundle -> bundle.severity.reason())
                .collect(Collectors.toSet());
        if (!reasons.contains(PreemptionReason.QUEUE_SHARE) || reasons.contains(PreemptionReason.NODE_RESERVATION)) {
            return null;
        }
        Preemptor preemptor = planner.preemptor();
        Gang gang = preemptor.gang();
        var waste = new EvictionWaste(cache, planner.victims());
        ResourceVector unusedMinResources = cache.nodes()
                .leastCharge(preemptor.reclaim().pools(), gang.minResources().excessOver(gang.used()));
        scanCost += planner.withTrial(trial -> {
                    waste.use(trial.assignments());
                    waste.useAtLeast(unusedMinResources);
                    return waste.isWasteful() ? waitingGangs.fill(preemptor, waste) : 0;
                })
                .orElse(0);
        return waste.isWasteful() ? waste : null;
    }

    /**
     * The bundles that could take the place of the plan's victims. A gang that could preempt one of those is left out,
     * because it would do so as soon as it was evicted. So is a protected one, unless the plan already needs such a one.
     */
    private List<VictimBundle> alternatives() {
        Set<VictimBundle> victims = new HashSet<>(planner.victims());
        boolean overridesOwner = victims.stream().anyMatch(bundle -> bundle.severity.overridesOwner());
        Map<QueueInfo, Integer> lowestPriority = framework.preemptionRules().byPriority()
                ? victims.stream()
                        .collect(Collectors.toMap(
                                bundle -> bundle.candidate.queue(), bundle -> bundle.severity.priority(), Math::min))
                : Map.of();
        return planner.unprotected().stream()
                .filter(bundle -> overridesOwner || !bundle.severity.overridesOwner())
                .filter(bundle -> victims.contains(bundle)
                        || !bundle.severity.whole()
                        || bundle.severity.priority()
                                <= lowestPriority.getOrDefault(bundle.candidate.queue(), Integer.MAX_VALUE))
                .toList();
    }

    private boolean replaceIfSmaller(Optional<List<VictimBundle>> other) {
        return other.isPresent()
                && new EvictionWaste(cache, other.get()).freesLessThan(new EvictionWaste(cache, planner.victims()))
                && planner.replaceVictims(other.get());
    }
}
