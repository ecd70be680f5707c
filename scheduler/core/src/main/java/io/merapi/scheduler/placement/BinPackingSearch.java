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
 * A bounded backtracking search for a gang with pods of different shapes, for when greedy placement has failed. It
 * ignores scores, fills the nodes with the least free capacity first, and changes only its own copy of that capacity.
 */
final class BinPackingSearch {
    private static final int MAX_STEPS = 100_000;
    private static final int MAX_DEPTH = 1_500;

    /** One node's free capacity. The node is null if the only question is whether a placement exists. */
    record Bin(
            NodeClass nodeClass,
            ResourceVector free,
            @Nullable NodeInfo node) {}

    /** Some pods of one pod set in one bin. */
    record PodsInBin(PodSet podSet, Bin bin, int pods) {}

    /** How the search ended. */
    sealed interface SearchResult {}

    /** The gang's minimum fits, in these bins. */
    record PlacementFound(List<PodsInBin> steps) implements SearchResult {}

    /** The gang's minimum certainly does not fit. */
    record NoPlacement() implements SearchResult {}

    /** The search gave up, so it is not known whether the gang fits. */
    record StepLimitReached() implements SearchResult {}

    private final List<PodSet> podSets;
    private final List<Bin> bins;
    private final BiPredicate<PodSet, NodeClass> allowed;
    private final QueueHeadroom headroom;
    private final MinMemberCountdown remaining;
    private final ResourceVector[] free;
    private final List<PodsInBin> path = new ArrayList<>();
    private long stepsLeft;

    private BinPackingSearch(
            GangMinimum minimum,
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
        this.remaining = new MinMemberCountdown(minimum);
        this.free = this.bins.stream().map(Bin::free).toArray(ResourceVector[]::new);
        this.stepsLeft = MAX_STEPS + Math.min(10L * MAX_STEPS, (long) bins.size() * podSets.size());
    }

    /** Leaves the headroom as it was. */
    static SearchResult find(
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
        search.path.forEach(step -> headroom.take(
                step.bin().nodeClass().pool(), step.podSet().shape().request(), -step.pods()));
        return new PlacementFound(search.path);
    }

    /**
     * Puts more pods of the pod set at {@code position} into the bins from {@code firstBin} on, then continues with the
     * next pod set.
     */
    private boolean fill(int position, int firstBin, int placed) {
        if (remaining.total() == 0) {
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
        int wanted = Math.min(podSet.count() - placed, remaining.countable(podSet.role()));
        for (int bin = firstBin; wanted > 0 && bin < free.length && stepsLeft-- > 0; bin++) {
            NodeClass nodeClass = bins.get(bin).nodeClass();
            boolean sameAsPrevious = bin > firstBin
                    && free[bin].equals(free[bin - 1])
                    && nodeClass.equals(bins.get(bin - 1).nodeClass());
            if (sameAsPrevious || !request.fitsIn(free[bin]) || !allowed.test(podSet, nodeClass)) {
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
        remaining.add(podSet.role(), pods);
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
        return all >= remaining.total() && ofRole >= remaining.required(role);
    }
}
