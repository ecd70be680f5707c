package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.Amounts;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Measures the capacity that holds keep idle. It counts only while some waiting gang would start without them. */
final class Idleness {
    private static final int MOST_TRIED = 256;
    private static final int MOST_FOUND = 4;

    private final Cluster cluster;
    private final Placer placer;
    private final Lines lines;
    private final Verdicts verdicts;
    private long work;

    Idleness(Cluster cluster, Placer placer, Lines lines, Verdicts verdicts) {
        this.cluster = cluster;
        this.placer = placer;
        this.lines = lines;
        this.verdicts = verdicts;
    }

    /** A measure of what measuring has cost since the last call. */
    long takeWork() {
        long done = work;
        work = 0;
        return done;
    }

    /** For each holder, the fraction of each pool that it keeps idle. {@code setAside} takes the holds off the books. */
    Map<Gang, Map<Pool, Double>> of(List<CapacityHold> holds, Supplier<Reservations.Aside> setAside) {
        Map<Gang, Map<Pool, Double>> idle = new HashMap<>();
        if (holds.isEmpty()) {
            return idle;
        }
        try (var _ = setAside.get()) {
            Map<Line, Boolean> starts = new HashMap<>();
            for (CapacityHold hold : holds) {
                Map<Pool, Amounts> free = freeSeats(hold);
                Map<Pool, Double> fractions = new HashMap<>();
                work += lines.all().size() / 16;
                lines.all().stream()
                        .filter(line -> line.waitsForRoom() && !line.first().equals(hold.gang()))
                        .filter(line -> !Collections.disjoint(free.keySet(), line.pools)
                                || !capability(hold, line).isZero())
                        .filter(line -> line.asked.fitsIn(Pool.sum(line.pools, Pool::free)))
                        .limit(MOST_TRIED)
                        .filter(line -> starts.computeIfAbsent(line, this::starts))
                        .limit(MOST_FOUND)
                        .forEach(line -> count(hold, free, line, fractions));
                fractions.values().removeIf(fraction -> fraction <= 0);
                idle.put(hold.gang(), fractions);
            }
        }
        return idle;
    }

    private boolean starts(Line line) {
        work += line.key.need().minimum().total();
        Attempt attempt = placer.attempt(line.key.queue(), line.key.need());
        return verdicts.mayStart(line, attempt) && attempt.fits(line.first());
    }

    /** The part of its seats that no pod is in. */
    private Map<Pool, Amounts> freeSeats(CapacityHold hold) {
        List<Seat> seats = hold.seats();
        work += seats.size();
        Map<Pool, Amounts> free = new HashMap<>();
        seats.stream()
                .collect(Collectors.toMap(Seat::node, Seat::request, Amounts::plus))
                .forEach((node, held) -> {
                    Pool pool = node.pool();
                    if (pool != null) {
                        free.merge(pool, held.min(node.free()), Amounts::plus);
                    }
                });
        return free;
    }

    /** The unused capability that the hold keeps from a line that waits for capability. */
    private static Amounts capability(CapacityHold hold, Line line) {
        if (!line.waitsFor(Wait.Reason.QUEUE_AT_CAPABILITY)) {
            return Amounts.NONE;
        }
        Amounts kept = hold.amount();
        boolean shared = false;
        for (QueueAccount owner : line.key.queue().lineage()) {
            if (!owner.capability().isEmpty() && hold.queue().lineage().contains(owner)) {
                Amounts used = owner.balance().used();
                kept = owner.capped(kept.plus(used)).beyond(used);
                shared = true;
            }
        }
        return shared ? kept : Amounts.NONE;
    }

    /** It goes by the resource that the waiting gang needs most of: CPUs that are free beside busy GPUs are no loss to a GPU job. */
    private void count(CapacityHold hold, Map<Pool, Amounts> free, Line line, Map<Pool, Double> fractions) {
        Amounts size = Pool.sum(line.pools, Pool::allocatable);
        // A hold on CPU capability also idles the GPUs that the waiting gang would use.
        Amounts kept = capability(hold, line);
        Amounts capability = (kept.isZero() ? kept : kept.max(line.asked)).min(Pool.sum(line.pools, Pool::free));
        for (Pool pool : line.pools) {
            int resource = cluster.resources().dominant(line.asked, pool.allocatable());
            double seats = (double) free.getOrDefault(pool, Amounts.NONE).get(resource)
                    / Math.max(1, pool.allocatable().get(resource));
            fractions.merge(
                    pool,
                    Math.max(seats, (double) capability.get(resource) / Math.max(1, size.get(resource))),
                    Math::max);
        }
    }
}
