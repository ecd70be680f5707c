package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Divides one resource by weighted max-min fairness, in whole units. */
final class MaxMinFairness {
    /** A demand gets at least {@code min} and at most {@code max}. What it leaves goes to the others. */
    record WeightedDemand(int weight, long min, long max) {
        double at(double level) {
            return Math.min((double) max, Math.max((double) min, level * weight));
        }
    }

    private MaxMinFairness() {}

    /**
     * Returns each demand's share. Leftover units go by largest remainder, and on a tie to the earlier demand. If the
     * minimums exceed the capacity, they are scaled down in proportion.
     */
    static long[] divide(long capacity, List<WeightedDemand> demands) {
        if (demands.stream().mapToLong(WeightedDemand::max).reduce(0, ResourceVector::sum) <= capacity) {
            return demands.stream().mapToLong(WeightedDemand::max).toArray();
        }
        double minimums = total(demands, 0);
        double scale = minimums > (double) capacity ? capacity / minimums : 1;
        double level = scale < 1 ? 0 : level(capacity, demands);
        double[] exact =
                demands.stream().mapToDouble(demand -> demand.at(level) * scale).toArray();
        long[] whole = Arrays.stream(exact).mapToLong(share -> (long) share).toArray();
        IntStream.range(0, whole.length)
                .filter(demand -> whole[demand] < demands.get(demand).max())
                .boxed()
                .sorted(Comparator.comparingLong(demand -> -Math.round((exact[demand] - whole[demand]) * 1e6)))
                .limit(Math.max(0, capacity - Arrays.stream(whole).sum()))
                .forEach(demand -> whole[demand]++);
        return whole;
    }

    /** The amount per unit of weight at which the demands just fill the capacity. */
    private static double level(long capacity, List<WeightedDemand> demands) {
        double low = 0;
        double high = (double) capacity;
        for (int halving = 0; halving < 64; halving++) {
            double middle = (low + high) / 2;
            if (total(demands, middle) > (double) capacity) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return low;
    }

    private static double total(List<WeightedDemand> demands, double level) {
        double total = 0;
        for (WeightedDemand demand : demands) {
            total += demand.at(level);
        }
        return total;
    }
}
