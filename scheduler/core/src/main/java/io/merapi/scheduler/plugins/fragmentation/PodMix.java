package io.merapi.scheduler.plugins.fragmentation;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The recent pods as one type of card sees them, and how much of a node's free GPU they could use. Similar pods are
 * merged and only the commonest are kept, so the cost of a score does not depend on how many shapes there are.
 */
final class PodMix {
    /** The most sizes of pod that get a price, and the most typical pods. */
    static final int MAX_KEPT = 24;

    /** Sizes are told apart to a hundredth of a card. */
    private static final int SIZE_CLASSES = 100;

    /**
     * How much of a GPU's worth is lost if no CPU or memory is left for it. It is not all, because a pod that needs
     * unusually little may still come.
     */
    private static final double STRANDED_LOSS = 0.5;

    private static final int MAX_TIMES_MEDIAN = 4;
    private static final int MAX_CARDS_COUNTED = 8;

    /**
     * Some equal pods.
     *
     * @param size the fraction that a pod takes of each of its cards
     * @param cpu the millicores that a pod needs for each card, as {@code memory} is the bytes
     */
    record Pods(double count, long cards, double size, double cpu, double memory) {
        boolean takeWholeCards() {
            return size >= 1 - CardSpaceValue.EPSILON;
        }

        private int sizeClass() {
            return takeWholeCards() ? SIZE_CLASSES + 1 : (int) Math.ceil(size * SIZE_CLASSES - 1e-6);
        }

        /** Pods are similar if their CPU, and their memory, are between the same powers of 4. */
        private Similarity similarity() {
            return new Similarity(
                    sizeClass(),
                    takeWholeCards() ? cards : 1,
                    Math.getExponent(cpu + 1) / 2,
                    Math.getExponent(memory + 1) / 2);
        }

        /** The larger size stands for both, so that the result fits only where both do. */
        private Pods mergedWith(Pods other) {
            double all = count + other.count;
            return new Pods(
                    all,
                    cards,
                    Math.max(size, other.size),
                    (cpu * count + other.cpu * other.count) / all,
                    (memory * count + other.memory * other.count) / all);
        }
    }

    private record Similarity(int size, long cards, int cpu, int memory) {}

    private final Pods[] typical;
    private final double typicalCount;
    private final double cpuPerGpu;
    private final double memoryPerGpu;
    private final CardSpaceValue spaceValue;

    PodMix(List<Pods> pods) {
        typical = commonest(pods.stream(), Pods::similarity).toArray(Pods[]::new);
        typicalCount = countThatFit(1);
        cpuPerGpu = meanPerGpu(Pods::cpu);
        memoryPerGpu = meanPerGpu(Pods::memory);
        List<Pods> sizes = commonest(pods.stream().filter(each -> !each.takeWholeCards()), Pods::sizeClass);
        spaceValue = CardSpaceValue.of(
                sizes.stream()
                        .mapToDouble(each -> Math.max(each.size(), 1.0 / SIZE_CLASSES))
                        .toArray(),
                sizes.stream().mapToDouble(Pods::count).toArray());
    }

    private static <K> List<Pods> commonest(Stream<Pods> pods, Function<Pods, K> key) {
        return pods.collect(Collectors.toMap(key, each -> each, Pods::mergedWith, LinkedHashMap::new)).values().stream()
                .sorted(Comparator.comparingDouble(each -> -each.count()))
                .limit(MAX_KEPT)
                .toList();
    }

    /**
     * How many GPUs these pods could use of a node's free cards, CPU and memory. The worth of each card is divided
     * among the typical pods that fit on it, by their numbers. A pod's part counts in full if the CPU and memory are
     * enough for that pod, and for average pods on the rest of the cards that it could use. Otherwise it counts less.
     *
     * <p>Asking for enough to fill the cards with that pod alone would make every node look short of CPU for the
     * largest pods. Each of those would then begin an empty node.
     */
    double usableGpus(FreeCards free, double cpu, double memory) {
        double[] parts = free.parts();
        double[] worthForEachPod = new double[parts.length];
        for (int card = 0; card < parts.length; card++) {
            worthForEachPod[card] = spaceValue.of(parts[card]) / Math.max(1, countThatFit(parts[card]));
        }
        double usable = 0;
        for (Pods pods : typical) {
            long together = pods.takeWholeCards() ? pods.cards() : 1;
            long whole = together == 1 ? free.whole() : free.whole() - free.whole() % together;
            double worth = (double) whole / typicalCount;
            double places = pods.takeWholeCards() ? (double) whole : (double) whole * placesIn(1, pods);
            for (int card = 0; card < parts.length; card++) {
                if (pods.size() <= parts[card] + CardSpaceValue.EPSILON) {
                    worth += worthForEachPod[card];
                    places += placesIn(parts[card], pods);
                }
            }
            if (worth > 0) {
                double otherGpus = (places - (double) together) * pods.size();
                double supplied = Math.min(
                        supplied(cpu, (double) together * pods.cpu() + otherGpus * cpuPerGpu),
                        supplied(memory, (double) together * pods.memory() + otherGpus * memoryPerGpu));
                usable += pods.count() * worth * (1 - STRANDED_LOSS * (1 - supplied));
            }
        }
        return usable;
    }

    /**
     * What the typical pods need of a resource for each whole GPU, on average. No pod counts for more than a few times
     * the median, or than a node's worth of cards, so that one with an absurd request cannot skew the result.
     */
    private double meanPerGpu(ToDoubleFunction<Pods> perCard) {
        ToDoubleFunction<Pods> perGpu = pods -> perCard.applyAsDouble(pods) / pods.size();
        double median = 0;
        double below = 0;
        for (Pods pods :
                Stream.of(typical).sorted(Comparator.comparingDouble(perGpu)).toList()) {
            median = below <= typicalCount / 2 ? perGpu.applyAsDouble(pods) : median;
            below += pods.count();
        }
        double amount = 0;
        double gpus = 0;
        for (Pods pods : typical) {
            double own = pods.count() * (double) Math.min(pods.cards(), MAX_CARDS_COUNTED) * pods.size();
            amount += own * Math.min(perGpu.applyAsDouble(pods), MAX_TIMES_MEDIAN * median);
            gpus += own;
        }
        return gpus == 0 ? 0 : amount / gpus;
    }

    private static double placesIn(double free, Pods pods) {
        return Math.floor((free + CardSpaceValue.EPSILON) / pods.size());
    }

    private static double supplied(double free, double needed) {
        return free >= needed ? 1 : free / needed;
    }

    private double countThatFit(double free) {
        double count = 0;
        for (Pods pods : typical) {
            count += pods.size() <= free + CardSpaceValue.EPSILON ? pods.count() : 0;
        }
        return count;
    }
}
