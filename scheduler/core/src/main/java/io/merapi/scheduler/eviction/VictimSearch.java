package io.merapi.scheduler.eviction;

import io.merapi.scheduler.placement.Bisection;
import io.merapi.scheduler.placement.Placer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Chooses victims for one claimant by trying its placement with them gone, so that every rule of placement has its say. */
final class VictimSearch {
    /** Up to so many bundles, every choice of them is tried. */
    private static final int FEW = 8;

    /** The dearest kind of loss, then the number of pods, then the work lost. */
    static final Comparator<List<Bundle>> CHEAPEST_FIRST = Comparator.<List<Bundle>, Boolean>comparing(
                    bundles -> !bundles.isEmpty())
            .thenComparing((a, b) -> a.isEmpty() ? 0 : dearest(a).compareTo(dearest(b)))
            .thenComparingLong(bundles -> bundles.stream()
                    .flatMap(bundle -> bundle.pods.stream())
                    .distinct()
                    .count())
            .thenComparingDouble(bundles ->
                    bundles.stream().mapToDouble(bundle -> bundle.work).sum());

    private final Placer placer;
    private final Claimant claimant;
    private final Removal removal;

    VictimSearch(Placer placer, Claimant claimant, Removal removal) {
        this.placer = placer;
        this.claimant = claimant;
        this.removal = removal;
    }

    private static Bundle.Level dearest(List<Bundle> bundles) {
        return bundles.stream()
                .map(bundle -> bundle.level)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    /** Takes victims in this order until the claimant fits, and then spares most of those that it does not need. */
    Optional<List<Bundle>> inOrder(Stream<Bundle> order) {
        var prefix = new Prefix(order.distinct().toList().iterator());
        try (removal) {
            if (Bisection.shortest(prefix::seek, this::fits) < 0) {
                return Optional.empty();
            }
            new Sparing(placer, claimant, removal).spareMost();
            return Optional.of(removal.taken());
        }
    }

    /** The cheapest choice that beats the best so far, if there are few enough to try them all. */
    Optional<List<Bundle>> exhaustively(List<Bundle> bundles, Optional<List<Bundle>> best) {
        if (bundles.size() > FEW) {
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
                    try (removal) {
                        return choice.stream().allMatch(removal::offer) && fits();
                    }
                })
                .findFirst();
    }

    /** What is left of a choice once every victim that is not needed has been spared. */
    List<Bundle> onlyNeeded(List<Bundle> choice, List<Bundle> candidates) {
        try (removal) {
            choice.forEach(removal::take);
            new Sparing(placer, claimant, removal).spareAll(candidates);
            return removal.taken();
        }
    }

    boolean fits() {
        return placer.attempt(claimant.queue(), claimant.need()).fits(claimant.gang());
    }

    /** The first so many victims of an order, leaving out those that may not be taken on top of the ones before. */
    private final class Prefix {
        private final Iterator<Bundle> offers;
        private final List<Bundle> accepted = new ArrayList<>();
        private int taken;

        Prefix(Iterator<Bundle> offers) {
            this.offers = offers;
        }

        int seek(int count) {
            for (; taken > count; taken--) {
                removal.giveBack(accepted.get(taken - 1));
            }
            for (; taken < Math.min(count, accepted.size()); taken++) {
                removal.take(accepted.get(taken));
            }
            while (taken < count && offers.hasNext()) {
                Bundle next = offers.next();
                if (removal.offer(next)) {
                    accepted.add(next);
                    taken++;
                }
            }
            return taken;
        }
    }
}
