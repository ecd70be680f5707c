package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Cohort;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.resources.Amounts;
import java.util.Iterator;
import java.util.List;

/** Counts how many pods the free room could take, going by one resource at a time. */
public final class RoomCounts {
    /** Bounds the work, which is tasks x tasks. */
    private static final int MOST_TASKS = 16;

    private RoomCounts() {}

    /**
     * A test for unlike pods that are all needed, of which only the no is certain. {@link Attempt#mayFit} counts each shape alone, and so
     * lets a large pod and several small ones have the same room.
     */
    public static boolean mayFitTogether(Attempt attempt) {
        List<Supply> supplies = attempt.need.supplies();
        if (!attempt.need.isMixed()
                || supplies.size() > MOST_TASKS
                || supplies.stream().mapToLong(Supply::count).sum()
                        != attempt.need.minimum().total()) {
            return true;
        }
        return attempt.least().fitsIn(Pool.sum(attempt.pools(), Pool::free))
                && supplies.stream()
                        .allMatch(small -> small.shape().request().present().allMatch(resource -> {
                            long places = supplies.stream()
                                    .mapToLong(large -> Amounts.product(
                                            large.count(), placesTaken(large.shape(), small.shape(), resource)))
                                    .reduce(0, Amounts::sum);
                            return capacityBy(resource, attempt, small, places) >= places;
                        }));
    }

    /** How many places for small pods a large one takes at least, wherever it goes. */
    private static long placesTaken(Shape large, Shape small, int resource) {
        boolean onSameNodes = small.request().fitsIn(large.request())
                && large.constraints().equals(small.constraints())
                && large.needs().hardware().equals(small.needs().hardware());
        return onSameNodes ? large.request().get(resource) / small.request().get(resource) : 0;
    }

    /** How many such pods there is room for, if no other resource mattered. Counting stops at {@code enough}. */
    static long capacityBy(int resource, Attempt attempt, Supply supply, long enough) {
        long each = supply.shape().request().get(resource);
        long pods = each == 0 ? enough : 0;
        for (Pool pool : attempt.pools()) {
            for (Iterator<Cohort> cohorts = pool.cohorts().iterator(); pods < enough && cohorts.hasNext(); ) {
                Cohort cohort = cohorts.next();
                if (cohort.free().get(resource) >= each && attempt.allows(supply, cohort.nodeClass())) {
                    pods = Amounts.sum(
                            pods,
                            Amounts.product(cohort.nodes().size(), cohort.free().get(resource) / each));
                }
            }
        }
        return pods;
    }
}
