package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A bounded backtracking search for a mixed gang that greedy placement could not fit. It ignores scores, fills the tightest
 * nodes first, and works on its own copy of the free room.
 */
final class BinPackingSearch {
    private static final int MAX_STEPS = 100_000;
    private static final int MAX_DEPTH = 1_500;

    /** A node's free room. The node is null when the question is only whether a placement exists. */
    record Bin(
            NodeClass nodeClass,
            ResourceVector free,
            @Nullable NodeInfo node) {}

    record PodsInBin(PodSet podSet, Bin bin, int pods) {}

    sealed interface Result {}

    record Found(List<PodsInBin> steps) implements Result {}

    record NoPlacement() implements Result {}

    record StepLimitReached() implements Result {}

    private final List<PodSet> podSets;
    private final List<Bin> bins;
    private final BiPredicate<PodSet, NodeClass> allowed;
    private final QueueHeadroom headroom;
    private final MinMemberCountdown minMemberCountdown;
    private final ResourceVector[] free;
    private final List<PodsInBin> path = new ArrayList<>();
    private long stepsLeft;

    private BinPackingSearch(
            GangMinimum gangMinimum,
            List<PodSet> podSets,
            List<Bin> bins,
            BiPredicate<PodSet, NodeClass> allowed,
            QueueHeadroom headroom) {
        this.podSets = podSets;
        this.bins = bins.stream()
                .sorted(Comparator.comparing(Bin::free)
                        .thenComparing(bin -> bin.nodeClass().name()))
                .toList();
        this.allowed = allowed;
        this.headroom = headroom;
        this.minMemberCountdown = new MinMemberCountdown(gangMinimum);
        this.free = this.bins.stream().map(Bin::free).toArray(ResourceVector[]::new);
        this.stepsLeft = MAX_STEPS + Math.min(10L * MAX_STEPS, (long) bins.size() * podSets.size());
    }

    /** The allowance is left as it was. */
    static Result find(
            GangRequest request,
            List<PodSet> hardestFirst,
            List<Bin> bins,
            BiPredicate<PodSet, NodeClass> allowed,
            QueueHeadroom headroom) {
        if (!request.minResources()
                .fitsIn(bins.stream().map(Bin::free).reduce(ResourceVector.NONE, ResourceVector::plus))) {
            return new NoPlacement();
        }
        var search = new BinPackingSearch(request.minimum(), hardestFirst, bins, allowed, headroom);
        if (!search.fill(0, 0, 0)) {
            return search.stepsLeft > 0 ? new NoPlacement() : new StepLimitReached();
        }
        search.path.forEach(podsInBin -> headroom.take(
                podsInBin.bin().nodeClass().pool(), podsInBin.podSet().shape().request(), -podsInBin.pods()));
        return new Found(search.path);
    }

    /** Puts more pods of the supply at {@code position} into bins from {@code firstBin} on, then goes on to the next supply. */
    private boolean fill(int position, int firstBin, int placed) {
        if (minMemberCountdown.total() == 0) {
            return true;
        }
        if (position + path.size() > MAX_DEPTH) {
            stepsLeft = 0;
        }
        if (position == podSets.size() || stepsLeft <= 0) {
            return false;
        }
        PodSet podSet = podSets.get(position);
        ResourceVector request = podSet.shape().request();
        int wanted = Math.min(podSet.count() - placed, minMemberCountdown.countable(podSet.role()));
        for (int bin = firstBin; wanted > 0 && bin < free.length && stepsLeft-- > 0; bin++) {
            NodeClass nodeClass = bins.get(bin).nodeClass();
            boolean likeTheLast = bin > firstBin
                    && free[bin].equals(free[bin - 1])
                    && nodeClass.equals(bins.get(bin - 1).nodeClass());
            if (likeTheLast || !request.fitsIn(free[bin]) || !allowed.test(podSet, nodeClass)) {
                continue;
            }
            int most = Math.min(
                    wanted, Math.min(request.copiesIn(free[bin]), headroom.podsAllowed(nodeClass.pool(), request)));
            for (int pods = most; pods > 0 && stepsLeft-- > 0; pods--) {
                path.add(new PodsInBin(podSet, bins.get(bin), pods));
                put(podSet, bin, pods);
                if (fill(position, bin + 1, placed + pods)) {
                    return true;
                }
                put(podSet, bin, -pods);
                path.removeLast();
            }
        }
        return laterPodSetsSuffice(position) && fill(position + 1, 0, 0);
    }

    private void put(PodSet podSet, int bin, int pods) {
        free[bin] = free[bin].plus(podSet.shape().request(), -pods);
        headroom.take(bins.get(bin).nodeClass().pool(), podSet.shape().request(), pods);
        minMemberCountdown.add(podSet.role(), pods);
    }

    private boolean laterPodSetsSuffice(int position) {
        String role = podSets.get(position).role();
        long all = 0;
        long ofRole = 0;
        for (PodSet later : podSets.subList(position + 1, podSets.size())) {
            all += later.count();
            ofRole += later.role().equals(role) ? later.count() : 0;
            stepsLeft--;
        }
        return all >= minMemberCountdown.total() && ofRole >= minMemberCountdown.required(role);
    }
}
