package io.merapi.scheduler.plugins.fragmentation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * What the free part of a shared card is worth, in cards, to pods of some sizes. A size is a fraction of a card.
 *
 * <p>Each size gets a price: how many more cards the best packing of all the pods needs for one more pod of that size.
 * If most pods take 0.8 of a card, each costs a whole card, and a rare pod of 0.1 costs nothing, since it fits in what
 * they leave. A free part is worth the dearest combination of pods that fits in it. So a pod that fills a gap of no
 * other use loses nothing, and one that spoils a gap loses more than its price.
 *
 * <p>The prices are the dual solution of the cutting-stock problem's linear program. They are found by the revised
 * simplex method with column generation (Gilmore and Gomory, 1961).
 */
final class CardSpaceValue {
    /** Absorbs rounding, so that three thirds fit on a card. */
    static final double EPSILON = 1e-9;

    /** Values that differ by less than this count as equal, which bounds the number of combinations that are kept. */
    private static final double RESOLUTION = 0.004;

    /** Bounds the work. The prices after this many steps are near enough for a score. */
    private static final int MAX_STEPS = 64;

    /** Some pods on one card: the combination {@code rest}, and one more pod of the size at position {@code last}. */
    private record Combination(
            double size, double value, int last, @Nullable Combination rest) {}

    private static final Comparator<Combination> SMALLEST_FIRST =
            Comparator.comparingDouble(Combination::size).thenComparingDouble(each -> -each.value());

    private final double[] sizes;
    private final double[] values;

    private CardSpaceValue(List<Combination> ascending) {
        sizes = ascending.stream().mapToDouble(Combination::size).toArray();
        values = ascending.stream()
                .mapToDouble(each -> Math.min(1, each.value()))
                .toArray();
    }

    /** There are {@code pods[i]} pods of {@code sizes[i]}, which is above 0 and at most 1. */
    static CardSpaceValue of(double[] sizes, double[] pods) {
        var packing = new Packing(sizes, pods);
        for (int step = 0; ; step++) {
            double[] prices = packing.prices();
            List<Combination> dearest = dearestCombinations(sizes, prices);
            double[] better = improvingColumn(prices, dearest.getLast());
            if (better == null || step == MAX_STEPS || !packing.pivot(better)) {
                return new CardSpaceValue(dearest);
            }
        }
    }

    double of(double free) {
        int position = Arrays.binarySearch(sizes, free + EPSILON);
        return values[position >= 0 ? position : Math.max(0, -position - 2)];
    }

    /** The combinations that fit on a card and are worth more than every smaller one, the smallest first. */
    private static List<Combination> dearestCombinations(double[] sizes, double[] prices) {
        List<Combination> kept = new ArrayList<>();
        Queue<Combination> candidates = new PriorityQueue<>(SMALLEST_FIRST);
        candidates.add(new Combination(0, 0, -1, null));
        while (!candidates.isEmpty() && kept.size() < 2 / RESOLUTION) {
            Combination next = candidates.remove();
            if (kept.isEmpty() || next.value() > kept.getLast().value() + RESOLUTION) {
                kept.add(next);
                for (int pod = 0; pod < sizes.length; pod++) {
                    if (prices[pod] > RESOLUTION && next.size() + sizes[pod] <= 1 + EPSILON) {
                        candidates.add(
                                new Combination(next.size() + sizes[pod], next.value() + prices[pod], pod, next));
                    }
                }
            }
        }
        return kept;
    }

    /**
     * A column that would save cards, or null if the packing is the best. It has the pods of each size on a card that
     * is worth more than 1. For a size with a negative price, it is the surplus column, which leaves a place empty.
     */
    private static double @Nullable [] improvingColumn(double[] prices, Combination dearest) {
        double[] column = new double[prices.length + 1];
        for (int pod = 0; pod < prices.length; pod++) {
            if (prices[pod] < -EPSILON) {
                column[pod] = -1;
                return column;
            }
        }
        for (Combination each = dearest; each.rest() != null; each = each.rest()) {
            column[each.last()]++;
        }
        column[prices.length] = 1;
        return dearest.value() > 1 + RESOLUTION ? column : null;
    }

    /**
     * The simplex method's basis: as many ways to fill a card as there are sizes, and how many cards are filled in each
     * way. A column has the number of pods of each size, followed by its cost in cards.
     */
    private static final class Packing {
        private final double[][] inverse;
        private final double[] cards;
        private final double[] costs;

        /** Starts with each size on cards of its own. */
        Packing(double[] sizes, double[] pods) {
            inverse = new double[sizes.length][sizes.length];
            cards = new double[sizes.length];
            costs = new double[sizes.length];
            for (int row = 0; row < sizes.length; row++) {
                inverse[row][row] = 1 / Math.floor((1 + EPSILON) / sizes[row]);
                cards[row] = pods[row] * inverse[row][row];
                costs[row] = 1;
            }
        }

        double[] prices() {
            double[] prices = new double[cards.length];
            for (int row = 0; row < cards.length; row++) {
                addTo(prices, inverse[row], costs[row]);
            }
            return prices;
        }

        /** Brings the column into the basis. Returns false if rounding errors have left no row that it can replace. */
        boolean pivot(double[] column) {
            double[] direction = new double[cards.length];
            int leaving = -1;
            for (int row = 0; row < cards.length; row++) {
                for (int pod = 0; pod < cards.length; pod++) {
                    direction[row] += inverse[row][pod] * column[pod];
                }
                if (direction[row] > EPSILON
                        && (leaving < 0 || cards[row] / direction[row] < cards[leaving] / direction[leaving])) {
                    leaving = row;
                }
            }
            if (leaving < 0) {
                return false;
            }
            double[] pivotRow = new double[cards.length];
            addTo(pivotRow, inverse[leaving], 1 / direction[leaving]);
            double filled = cards[leaving] / direction[leaving];
            for (int row = 0; row < cards.length; row++) {
                addTo(inverse[row], pivotRow, -direction[row]);
                cards[row] -= filled * direction[row];
            }
            inverse[leaving] = pivotRow;
            cards[leaving] = filled;
            costs[leaving] = column[cards.length];
            return true;
        }

        private static void addTo(double[] sum, double[] row, double times) {
            for (int position = 0; position < sum.length; position++) {
                sum[position] += times * row[position];
            }
        }
    }
}
