package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.placement.CapacityBounds;
import io.merapi.scheduler.placement.MovableAssignments;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Reprieves the victims that a preemptor can do without, the costliest first. The preemptor fits when this begins, and
 * a victim is reprieved only once a whole placement has shown that it still does.
 *
 * <p>A whole placement for each victim would cost victims x pods. So the preemptor is placed once, and only the pods
 * that a returning victim displaces are placed again. That finds the victims that are probably not needed, and one
 * whole placement usually confirms them all.
 */
final class VictimReprieve {
    /**
     * Bounds the pods placed in double-checks. Those are needed only for gangs whose placement is a bounded search, and
     * so may miss a fit.
     */
    private static final int MAX_PODS_PLACED = 100_000;

    private final Placer placer;
    private final Preemptor preemptor;
    private final SimulatedEviction eviction;

    /**
     * If any of these is reprieved, the preemptor does not fit. That is known only for as long as no other is
     * reprieved.
     */
    private final Set<VictimBundle> needed = new HashSet<>();

    private long podsPlaced;

    VictimReprieve(Placer placer, Preemptor preemptor, SimulatedEviction eviction) {
        this.placer = placer;
        this.preemptor = preemptor;
        this.eviction = eviction;
    }

    /** Makes one pass, which is enough to compare choices of victims. */
    void reprieveMost() {
        reprieveByHalves(likelyUnneeded(eviction.evicted()));
    }

    /**
     * Leaves only victims that are needed. It also replaces a whole gang by some of its extra pods, if those would do.
     */
    void reprieveAll(List<VictimBundle> candidates) {
        reprieveUntilAllAreNeeded();
        Map<Gang, List<VictimBundle>> extras = candidates.stream()
                .filter(victimBundle -> !victimBundle.severity.whole())
                .collect(Collectors.groupingBy(victimBundle -> victimBundle.gang));
        boolean replaced = false;
        for (VictimBundle victim : costliestFirst(eviction.evicted())) {
            replaced |= victim.severity.whole()
                    && extras.containsKey(victim.gang)
                    && replace(victim, extras.getOrDefault(victim.gang, List.of()));
        }
        if (replaced) {
            needed.clear();
            reprieveUntilAllAreNeeded();
        }
    }

    private void reprieveUntilAllAreNeeded() {
        int fruitless = 0;
        for (List<VictimBundle> unproven = unproven(); !unproven.isEmpty(); unproven = unproven()) {
            int before = eviction.evicted().size();
            // After two wrong guesses each victim is checked by itself, because further guesses would each settle only
            // a few.
            boolean guessing = fruitless < 2;
            List<VictimBundle> likely = guessing ? likelyUnneeded(unproven) : List.of();
            if (!likely.isEmpty()) {
                reprieveByHalves(likely);
            } else if (guessing && MovableAssignments.isConclusive(preemptor.request(), preemptor.gang())) {
                needed.addAll(unproven);
            } else {
                costliestFirst(unproven).forEach(this::doubleCheck);
            }
            fruitless = eviction.evicted().size() == before ? fruitless + 1 : 0;
        }
    }

    private List<VictimBundle> unproven() {
        return eviction.evicted().stream()
                .filter(victimBundle -> !needed.contains(victimBundle))
                .toList();
    }

    /**
     * The victims that could all stay if the preemptor's pods moved to other nodes. They are still evicted when this
     * returns.
     */
    private List<VictimBundle> likelyUnneeded(List<VictimBundle> victims) {
        List<VictimBundle> likely = new ArrayList<>();
        PlacementAttempt attempt = attempt();
        Trial trial = attempt.tryPlace(preemptor.gang());
        if (trial == null) {
            return likely;
        }
        try (var assignments = new MovableAssignments(placer, attempt, trial)) {
            for (VictimBundle victimBundle : costliestFirst(victims)) {
                eviction.reprieve(victimBundle);
                if (assignments.moveAwayFrom(victimBundle.pods.stream()
                        .map(VictimBundle::assignmentOf)
                        .toList())) {
                    likely.add(victimBundle);
                } else {
                    eviction.evict(victimBundle);
                }
            }
        }
        likely.forEach(eviction::evict);
        return likely;
    }

    /**
     * Tries to reprieve all the bundles, and then each half, so that a long run of needless victims costs one
     * placement.
     */
    private void reprieveByHalves(List<VictimBundle> bundles) {
        if (bundles.isEmpty()) {
            return;
        }
        bundles.forEach(eviction::reprieve);
        if (attempt().fits(preemptor.gang())) {
            needed.clear();
            return;
        }
        bundles.forEach(eviction::evict);
        if (bundles.size() == 1) {
            needed.add(bundles.getFirst());
        } else {
            reprieveByHalves(bundles.subList(0, bundles.size() / 2));
            reprieveByHalves(bundles.subList(bundles.size() / 2, bundles.size()));
        }
    }

    private void doubleCheck(VictimBundle victimBundle) {
        eviction.reprieve(victimBundle);
        if (fitsWithinBound()) {
            needed.clear();
        } else {
            eviction.evict(victimBundle);
            needed.add(victimBundle);
        }
    }

    /**
     * Evicts only the needed extra pods in place of the whole gang, or changes nothing. Says whether it replaced the
     * gang.
     */
    private boolean replace(VictimBundle whole, List<VictimBundle> extras) {
        eviction.reprieve(whole);
        extras.forEach(eviction::evict);
        boolean fits = fitsWithinBound();
        if (fits) {
            reprieveByHalves(likelyUnneeded(extras));
        }
        List<VictimBundle> kept = extras.stream().filter(eviction::has).toList();
        kept.forEach(eviction::reprieve);
        if (fits && kept.stream().allMatch(eviction::tryEvict)) {
            return true;
        }
        kept.stream().filter(eviction::has).forEach(eviction::reprieve);
        eviction.evict(whole);
        return false;
    }

    /**
     * Whether the preemptor fits. Counting usually shows that it does not, and only a real placement counts toward
     * {@link #MAX_PODS_PLACED}.
     */
    private boolean fitsWithinBound() {
        PlacementAttempt attempt = attempt();
        if (podsPlaced >= MAX_PODS_PLACED || !attempt.mayFit() || !CapacityBounds.mayFitTogether(attempt)) {
            return false;
        }
        podsPlaced += preemptor.request().minimum().total();
        return attempt.fits(preemptor.gang());
    }

    private PlacementAttempt attempt() {
        return placer.attempt(preemptor.queue(), preemptor.request());
    }

    private static List<VictimBundle> costliestFirst(Collection<VictimBundle> bundles) {
        return bundles.stream().sorted(VictimBundle.CHEAPEST_FIRST.reversed()).toList();
    }
}
