package io.merapi.scheduler.fairshare;

import io.merapi.scheduler.fairshare.MaxMinFairness.WeightedDemand;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Rounds the queues' shares of shared GPUs to whole pods. A queue may reclaim only within its share, so with 0.57 of
 * the only card it could never start a pod that needs all of it. If the card were not shared, the queue with the
 * highest weight would get it, and rounding keeps that true.
 */
final class ShareRounding {
    /** One queue's exact share, and the GPUs that its largest pod takes of one card. */
    record Share(WeightedDemand demand, long exact, long podSize) {
        long guaranteed() {
            return Math.min(demand.min(), exact);
        }

        long roundedDown() {
            return exact >= demand.max() ? exact : Math.max(guaranteed(), exact - exact % podSize);
        }
    }

    private final List<Share> shares;
    private final long[] rounded;
    private long spare;

    private ShareRounding(List<Share> shares) {
        this.shares = shares;
        this.rounded = shares.stream().mapToLong(Share::roundedDown).toArray();
        this.spare = shares.stream().mapToLong(Share::exact).sum()
                - Arrays.stream(rounded).sum();
    }

    /**
     * Rounds each share down, and gives another pod to the queues that lost most by that, on a tie to the earlier. The
     * total never rises.
     */
    static long[] toWholePods(List<Share> shares) {
        var rounding = new ShareRounding(shares);
        List<Integer> mostLostFirst = IntStream.range(0, shares.size())
                .boxed()
                .sorted(Comparator.comparingLong(queue -> -rounding.lost(queue)))
                .toList();
        mostLostFirst.stream()
                .filter(queue -> rounding.lost(queue) > 0)
                .toList()
                .forEach(rounding::roundUp);
        // What is left is too little for a largest pod, but may do for a smaller one.
        mostLostFirst.forEach(queue -> rounding.give(queue, Math.clamp(rounding.lost(queue), 0, rounding.spare)));
        return rounding.rounded;
    }

    private long lost(int queue) {
        return shares.get(queue).exact() - rounded[queue];
    }

    private void roundUp(int queue) {
        Share share = shares.get(queue);
        long needed =
                Math.min(share.demand().max() - rounded[queue], share.podSize() - rounded[queue] % share.podSize());
        if (needed > spare && rounded[queue] < share.podSize()) {
            takeFromLowerWeights(share.demand().weight(), needed);
        }
        if (needed <= spare) {
            give(queue, needed);
        }
    }

    /** For a queue that would otherwise get no pod at all. It takes nothing unless that makes up all that is needed. */
    private void takeFromLowerWeights(int weight, long needed) {
        List<Integer> lowestFirst = IntStream.range(0, shares.size())
                .filter(other -> shares.get(other).demand().weight() < weight)
                .boxed()
                .sorted(Comparator.comparingInt(
                        other -> shares.get(other).demand().weight()))
                .toList();
        if (spare + lowestFirst.stream().mapToLong(this::beyondGuarantee).sum() >= needed) {
            lowestFirst.forEach(other -> give(other, -Math.clamp(needed - spare, 0, beyondGuarantee(other))));
        }
    }

    private long beyondGuarantee(int queue) {
        return rounded[queue] - shares.get(queue).guaranteed();
    }

    private void give(int queue, long amount) {
        rounded[queue] += amount;
        spare -= amount;
    }
}
