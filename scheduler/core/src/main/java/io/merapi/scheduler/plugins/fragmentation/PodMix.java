package io.merapi.scheduler.plugins.fragmentation;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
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
    private final CardSpaceValue spaceValue;

    PodMix(List<Pods> pods) {
        typical = commonest(pods.stream(), Pods::similarity).toArray(Pods[]::new);
        typicalCount = countThatFit(1);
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
     * enough to fill the cards with such pods, and otherwise less.
     */
    double usableGpus(FreeCards free, double cpu, double memory) {
        double[] parts = free.parts();
        double[] worthForEachPod = new double[parts.length];
        for (int card = 0; card < parts.length; card++) {
            worthForEachPod[card] = spaceValue.of(parts[card]) / Math.max(1, countThatFit(parts[card]));
        }
        double usable = 0;
        for (Pods pods : typical) {
            long whole = pods.takeWholeCards() && pods.cards() > 1
                    ? free.whole() - free.whole() % pods.cards()
                    : free.whole();
            double worth = whole / typicalCount;
            double places = whole * placesIn(1, pods);
            for (int card = 0; card < parts.length; card++) {
                if (pods.size() <= parts[card] + CardSpaceValue.EPSILON) {
                    worth += worthForEachPod[card];
                    places += placesIn(parts[card], pods);
                }
            }
            double supplied = Math.min(supplied(cpu, places * pods.cpu()), supplied(memory, places * pods.memory()));
            usable += pods.count() * worth * (1 - STRANDED_LOSS * (1 - supplied));
        }
        return usable;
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
