package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A bounded backtracking search for a mixed gang that greedy placement could not fit. It ignores scores, fills the tightest
 * nodes first, and works on its own copy of the free room.
 */
final class GangSearch {
    private static final int MAX_STEPS = 100_000;
    private static final int MAX_DEPTH = 1_500;

    /** A node's free room. The node is null when the question is only whether a placement exists. */
    record Bin(NodeClass nodeClass, Amounts free, @Nullable NodeState node) {}

    record Step(Supply supply, Bin bin, int pods) {}

    sealed interface Result {}

    record Found(List<Step> steps) implements Result {}

    record Impossible() implements Result {}

    record GaveUp() implements Result {}

    private final List<Supply> supplies;
    private final List<Bin> bins;
    private final BiPredicate<Supply, NodeClass> allowed;
    private final Allowance allowance;
    private final Remaining remaining;
    private final Amounts[] free;
    private final List<Step> path = new ArrayList<>();
    private long stepsLeft;

    private GangSearch(
            Minimum minimum,
            List<Supply> supplies,
            List<Bin> bins,
            BiPredicate<Supply, NodeClass> allowed,
            Allowance allowance) {
        this.supplies = supplies;
        this.bins = bins.stream()
                .sorted(Comparator.comparing(Bin::free)
                        .thenComparing(bin -> bin.nodeClass().name()))
                .toList();
        this.allowed = allowed;
        this.allowance = allowance;
        this.remaining = new Remaining(minimum);
        this.free = this.bins.stream().map(Bin::free).toArray(Amounts[]::new);
        this.stepsLeft = MAX_STEPS + Math.min(10L * MAX_STEPS, (long) bins.size() * supplies.size());
    }

    /** The allowance is left as it was. */
    static Result find(
            Need need,
            List<Supply> hardestFirst,
            List<Bin> bins,
            BiPredicate<Supply, NodeClass> allowed,
            Allowance allowance) {
        if (!need.least().fitsIn(bins.stream().map(Bin::free).reduce(Amounts.NONE, Amounts::plus))) {
            return new Impossible();
        }
        var search = new GangSearch(need.minimum(), hardestFirst, bins, allowed, allowance);
        if (!search.fill(0, 0, 0)) {
            return search.stepsLeft > 0 ? new Impossible() : new GaveUp();
        }
        search.path.forEach(step -> allowance.take(
                step.bin().nodeClass().pool(), step.supply().shape().request(), -step.pods()));
        return new Found(search.path);
    }

    /** Puts more pods of the supply at {@code position} into bins from {@code firstBin} on, then goes on to the next supply. */
    private boolean fill(int position, int firstBin, int placed) {
        if (remaining.total() == 0) {
            return true;
        }
        if (position + path.size() > MAX_DEPTH) {
            stepsLeft = 0;
        }
        if (position == supplies.size() || stepsLeft <= 0) {
            return false;
        }
        Supply supply = supplies.get(position);
        Amounts request = supply.shape().request();
        int wanted = Math.min(supply.count() - placed, remaining.roomFor(supply.role()));
        for (int bin = firstBin; wanted > 0 && bin < free.length && stepsLeft-- > 0; bin++) {
            NodeClass nodeClass = bins.get(bin).nodeClass();
            boolean likeTheLast = bin > firstBin
                    && free[bin].equals(free[bin - 1])
                    && nodeClass.equals(bins.get(bin - 1).nodeClass());
            if (likeTheLast || !request.fitsIn(free[bin]) || !allowed.test(supply, nodeClass)) {
                continue;
            }
            int most = Math.min(
                    wanted, Math.min(request.copiesIn(free[bin]), allowance.copies(nodeClass.pool(), request)));
            for (int pods = most; pods > 0 && stepsLeft-- > 0; pods--) {
                path.add(new Step(supply, bins.get(bin), pods));
                put(supply, bin, pods);
                if (fill(position, bin + 1, placed + pods)) {
                    return true;
                }
                put(supply, bin, -pods);
                path.removeLast();
            }
        }
        return laterSuppliesSuffice(position) && fill(position + 1, 0, 0);
    }

    private void put(Supply supply, int bin, int pods) {
        free[bin] = free[bin].plus(supply.shape().request(), -pods);
        allowance.take(bins.get(bin).nodeClass().pool(), supply.shape().request(), pods);
        remaining.add(supply.role(), pods);
    }

    private boolean laterSuppliesSuffice(int position) {
        String role = supplies.get(position).role();
        long all = 0;
        long ofRole = 0;
        for (Supply later : supplies.subList(position + 1, supplies.size())) {
            all += later.count();
            ofRole += later.role().equals(role) ? later.count() : 0;
            stepsLeft--;
        }
        return all >= remaining.total() && ofRole >= remaining.owed(role);
    }
}
