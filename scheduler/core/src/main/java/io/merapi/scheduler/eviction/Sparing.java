package io.merapi.scheduler.eviction;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.MovableSeats;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.RoomCounts;
import io.merapi.scheduler.placement.Trial;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives back the victims that a claimant can do without, the dearest first. The claimant fits when this begins, and a victim is given
 * back only once a whole placement has shown that it still does.
 *
 * <p>A whole placement for each victim would cost victims x pods. So the claimant is placed once, and only the pods that a returning
 * victim displaces are placed again. That finds the likely ones, and one whole placement usually confirms them all.
 */
final class Sparing {
    /** Bounds the pods placed in double-checks, which are for gangs whose placement is itself a bounded search. */
    private static final int MAX_PODS_PLACED = 100_000;

    private final Placer placer;
    private final Claimant claimant;
    private final Removal removal;

    /** With any of these back, the claimant does not fit. That is known only for as long as no other is given back. */
    private final Set<Bundle> needed = new HashSet<>();

    private long podsPlaced;

    Sparing(Placer placer, Claimant claimant, Removal removal) {
        this.placer = placer;
        this.claimant = claimant;
        this.removal = removal;
    }

    /** One pass, which is enough to compare choices of victims. */
    void spareMost() {
        spareByHalves(likelyUnneeded(removal.taken()));
    }

    /** Leaves only victims that are needed, and no gang whole if pods that it can spare, among the candidates, would do. */
    void spareAll(List<Bundle> candidates) {
        spareUntilAllAreNeeded();
        Map<Gang, List<Bundle>> surplus = candidates.stream()
                .filter(bundle -> !bundle.level.whole())
                .collect(Collectors.groupingBy(bundle -> bundle.gang));
        boolean replaced = false;
        for (Bundle victim : dearestFirst(removal.taken())) {
            replaced |= victim.level.whole()
                    && surplus.containsKey(victim.gang)
                    && replace(victim, surplus.getOrDefault(victim.gang, List.of()));
        }
        if (replaced) {
            needed.clear();
            spareUntilAllAreNeeded();
        }
    }

    private void spareUntilAllAreNeeded() {
        int fruitless = 0;
        for (List<Bundle> open = unproven(); !open.isEmpty(); open = unproven()) {
            int before = removal.taken().size();
            // Guesses that keep being wrong would each settle only a few victims.
            boolean guessing = fruitless < 2;
            List<Bundle> likely = guessing ? likelyUnneeded(open) : List.of();
            if (!likely.isEmpty()) {
                spareByHalves(likely);
            } else if (guessing && MovableSeats.isConclusive(claimant.need(), claimant.gang())) {
                needed.addAll(open);
            } else {
                dearestFirst(open).forEach(this::doubleCheck);
            }
            fruitless = removal.taken().size() == before ? fruitless + 1 : 0;
        }
    }

    private List<Bundle> unproven() {
        return removal.taken().stream()
                .filter(bundle -> !needed.contains(bundle))
                .toList();
    }

    /** Those of the victims that the claimant's pods can make way for, all together. They are still taken afterwards. */
    private List<Bundle> likelyUnneeded(List<Bundle> victims) {
        List<Bundle> likely = new ArrayList<>();
        Attempt attempt = attempt();
        Trial trial = attempt.tryOut(claimant.gang());
        if (trial == null) {
            return likely;
        }
        try (var seats = new MovableSeats(placer, attempt, trial)) {
            for (Bundle bundle : dearestFirst(victims)) {
                removal.giveBack(bundle);
                if (seats.makeWayFor(bundle.pods.stream().map(Bundle::seat).toList())) {
                    likely.add(bundle);
                } else {
                    removal.take(bundle);
                }
            }
        }
        likely.forEach(removal::take);
        return likely;
    }

    /** A long run of victims that are not needed costs one placement. */
    private void spareByHalves(List<Bundle> bundles) {
        if (bundles.isEmpty()) {
            return;
        }
        bundles.forEach(removal::giveBack);
        if (attempt().fits(claimant.gang())) {
            needed.clear();
            return;
        }
        bundles.forEach(removal::take);
        if (bundles.size() == 1) {
            needed.add(bundles.getFirst());
        } else {
            spareByHalves(bundles.subList(0, bundles.size() / 2));
            spareByHalves(bundles.subList(bundles.size() / 2, bundles.size()));
        }
    }

    private void doubleCheck(Bundle bundle) {
        removal.giveBack(bundle);
        if (fitsWithinBound()) {
            needed.clear();
        } else {
            removal.take(bundle);
            needed.add(bundle);
        }
    }

    /** Takes only the surplus pods that are needed in place of a whole gang, or changes nothing. */
    private boolean replace(Bundle whole, List<Bundle> surplus) {
        removal.giveBack(whole);
        surplus.forEach(removal::take);
        boolean fits = fitsWithinBound();
        if (fits) {
            spareByHalves(likelyUnneeded(surplus));
        }
        List<Bundle> kept = surplus.stream().filter(removal::has).toList();
        kept.forEach(removal::giveBack);
        if (fits && kept.stream().allMatch(removal::offer)) {
            return true;
        }
        kept.stream().filter(removal::has).forEach(removal::giveBack);
        removal.take(whole);
        return false;
    }

    /** Counting alone usually says no, which costs nothing of the bound. */
    private boolean fitsWithinBound() {
        Attempt attempt = attempt();
        if (podsPlaced >= MAX_PODS_PLACED || !attempt.mayFit() || !RoomCounts.mayFitTogether(attempt)) {
            return false;
        }
        podsPlaced += claimant.need().minimum().total();
        return attempt.fits(claimant.gang());
    }

    private Attempt attempt() {
        return placer.attempt(claimant.queue(), claimant.need());
    }

    private static List<Bundle> dearestFirst(Collection<Bundle> bundles) {
        return bundles.stream().sorted(Bundle.CHEAPEST_FIRST.reversed()).toList();
    }
}
