package io.merapi.scheduler.preemption;

import io.merapi.scheduler.placement.FewestRemovalsSearch;
import io.merapi.scheduler.placement.Placer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses victims for one preemptor by trying its placement without them, so that every filter and placement rule
 * applies.
 */
final class VictimSearch {
    /** With up to this many bundles, every subset of them is tried. */
    private static final int MAX_EXHAUSTIVE = 8;

    /** Compares choices by their worst severity, then by the number of pods, then by the work lost. */
    static final Comparator<List<VictimBundle>> CHEAPEST_FIRST = Comparator.<List<VictimBundle>, Boolean>comparing(
                    bundles -> !bundles.isEmpty())
            .thenComparing((a, b) -> a.isEmpty() ? 0 : worstSeverity(a).compareTo(worstSeverity(b)))
            .thenComparingLong(bundles -> bundles.stream()
                    .flatMap(victimBundle -> victimBundle.pods.stream())
                    .distinct()
                    .count())
            .thenComparingDouble(bundles -> bundles.stream()
                    .mapToDouble(victimBundle -> victimBundle.lostWork)
                    .sum());

    private final Placer placer;
    private final Preemptor preemptor;
    private final SimulatedEviction eviction;

    VictimSearch(Placer placer, Preemptor preemptor, SimulatedEviction eviction) {
        this.placer = placer;
        this.preemptor = preemptor;
        this.eviction = eviction;
    }

    private static VictimBundle.Severity worstSeverity(List<VictimBundle> bundles) {
        return bundles.stream()
                .map(victimBundle -> victimBundle.severity)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    /**
     * Evicts victims in this order until the preemptor fits, and then reprieves most of those that it does not need.
     */
    Optional<List<VictimBundle>> inOrder(Stream<VictimBundle> order) {
        var prefix = new Prefix(order.distinct().toList().iterator());
        try (eviction) {
            if (FewestRemovalsSearch.find(prefix::seek, this::fits) < 0) {
                return Optional.empty();
            }
            new VictimReprieve(placer, preemptor, eviction).reprieveMost();
            return Optional.of(eviction.evicted());
        }
    }

    /** The cheapest choice that beats the best so far, if there are few enough bundles to try every subset. */
    Optional<List<VictimBundle>> exhaustively(List<VictimBundle> bundles, Optional<List<VictimBundle>> best) {
        if (bundles.size() > MAX_EXHAUSTIVE) {
            return Optional.empty();
        }
        return IntStream.range(1, 1 << bundles.size())
                .mapToObj(chosen -> IntStream.range(0, bundles.size())
                        .filter(bit -> (chosen >> bit & 1) == 1)
                        .mapToObj(bundles::get)
                        .toList())
                .filter(choice -> best.isEmpty() || CHEAPEST_FIRST.compare(choice, best.get()) < 0)
                .sorted(CHEAPEST_FIRST)
                .toList()
                .stream()
                .filter(choice -> {
                    try (eviction) {
                        return choice.stream().allMatch(eviction::tryEvict) && fits();
                    }
                })
                .findFirst();
    }

    /** What is left of a choice once every victim that is not needed has been reprieved. */
    List<VictimBundle> onlyNeeded(List<VictimBundle> choice, List<VictimBundle> candidates) {
        try (eviction) {
            choice.forEach(eviction::evict);
            new VictimReprieve(placer, preemptor, eviction).reprieveAll(candidates);
            return eviction.evicted();
        }
    }

    boolean fits() {
        return placer.attempt(preemptor.queue(), preemptor.request()).fits(preemptor.gang());
    }

    /**
     * Evicts the first n victims of an order, for a binary search over n. It skips those that may not be evicted on top
     * of the ones before.
     */
    private final class Prefix {
        private final Iterator<VictimBundle> offers;
        private final List<VictimBundle> accepted = new ArrayList<>();
        private int taken;

        Prefix(Iterator<VictimBundle> offers) {
            this.offers = offers;
        }

        int seek(int count) {
            for (; taken > count; taken--) {
                eviction.reprieve(accepted.get(taken - 1));
            }
            for (; taken < Math.min(count, accepted.size()); taken++) {
                eviction.evict(accepted.get(taken));
            }
            while (taken < count && offers.hasNext()) {
                VictimBundle next = offers.next();
                if (eviction.tryEvict(next)) {
                    accepted.add(next);
                    taken++;
                }
            }
            return taken;
        }
    }
}
