package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.FreeCapacity;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardFilter;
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
            FreeCapacity free,
            @Nullable NodeInfo node) {}

    /** What is left of a bin, and the shared cards there that the gang's pods have so far. */
    private record BinState(FreeCapacity free, CardBooking ownCards) {}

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
    private final BinState[] states;
    private final List<PodsInBin> path = new ArrayList<>();
    private long stepsLeft;

    /** Only the first choice of cards is tried for each pod, so a search that had others proves nothing by failing. */
    private boolean skippedCards;

    private BinPackingSearch(
            GangMinimum minimum,
            List<PodSet> podSets,
            List<Bin> bins,
            BiPredicate<PodSet, NodeClass> allowed,
            QueueHeadroom headroom) {
        this.podSets = podSets;
        this.bins = bins.stream()
                .sorted(Comparator.<Bin, ResourceVector>comparing(
                                bin -> bin.free().resources())
                        .thenComparing(bin -> bin.nodeClass().name()))
                .toList();
        this.allowed = allowed;
        this.headroom = headroom;
        this.remaining = new MinMemberCountdown(minimum);
        this.states = this.bins.stream()
                .map(bin -> new BinState(bin.free(), CardBooking.NONE))
                .toArray(BinState[]::new);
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
                .fitsIn(bins.stream()
                        .map(bin -> bin.free().resources())
                        .reduce(ResourceVector.NONE, ResourceVector::plus))) {
            return new NoPlacement();
        }
        var search = new BinPackingSearch(request.minimum(), hardestFirst, bins, allowed, headroom);
        if (!search.fill(0, 0, 0)) {
            return search.stepsLeft > 0 && !search.skippedCards ? new NoPlacement() : new StepLimitReached();
        }
        search.path.forEach(step -> search.count(step, -1));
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
        Shape shape = podSet.shape();
        int wanted = Math.min(podSet.count() - placed, remaining.countable(podSet.role()));
        for (int bin = firstBin; wanted > 0 && bin < states.length && stepsLeft-- > 0; bin++) {
            NodeClass nodeClass = bins.get(bin).nodeClass();
            boolean sameAsPrevious = bin > firstBin
                    && states[bin].equals(states[bin - 1])
                    && nodeClass.equals(bins.get(bin - 1).nodeClass());
            if (sameAsPrevious || !states[bin].free().fits(shape) || !allowed.test(podSet, nodeClass)) {
                continue;
            }
            int most = Math.min(
                    wanted, Math.min(states[bin].free().copies(shape), headroom.podsAllowed(nodeClass.pool(), shape)));
            List<BinState> withPods = fillUp(states[bin], shape, most);
            for (int pods = withPods.size() - 1; pods > 0 && stepsLeft-- > 0; pods--) {
                path.add(new PodsInBin(podSet, bins.get(bin), pods));
                states[bin] = withPods.get(pods);
                count(path.getLast(), 1);
                if (fill(position, bin + 1, placed + pods)) {
                    return true;
                }
                states[bin] = withPods.getFirst();
                count(path.removeLast(), -1);
            }
        }
        return laterPodSetsSuffice(position) && fill(position + 1, 0, 0);
    }

    /** The bin with 0, 1, 2 and so on of these pods added, up to {@code most} or as many as its cards take. */
    private List<BinState> fillUp(BinState start, Shape pod, int most) {
        List<BinState> withPods = new ArrayList<>(List.of(start));
        while (withPods.size() <= most) {
            BinState last = withPods.getLast();
            List<CardBooking> options = last.free()
                    .cardOptions(
                            pod, pod.cards().needsOwnCard() ? CardFilter.ANY.without(last.ownCards()) : CardFilter.ANY);
            if (options.isEmpty()) {
                break;
            }
            skippedCards |= options.size() > 1;
            withPods.add(new BinState(
                    last.free().with(pod, options.getFirst()), last.ownCards().and(options.getFirst())));
        }
        return withPods;
    }

    private void count(PodsInBin step, int sign) {
        Pool pool = step.bin().nodeClass().pool();
        headroom.take(pool, pool.mostCharge(step.podSet().shape()), sign * step.pods());
        remaining.add(step.podSet().role(), sign * step.pods());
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
