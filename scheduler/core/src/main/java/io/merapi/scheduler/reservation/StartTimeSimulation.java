package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Simulates the future: jobs end at their estimates, and waiting gangs start in order as they fit. The cache is left as
 * it was.
 */
public final class StartTimeSimulation {
    private static final int MAX_TRIES = 20_000;

    /** A gang that waits for its minimum. If it has a reservation, no later one starts before it. */
    public record Waiter(Gang gang, GangRequest request, boolean reserved) {}

    private final ClusterCache cache;
    private final Placer placer;
    private final NavigableMap<Instant, List<Assignment>> endings = new TreeMap<>();
    private final Deque<Runnable> undoing = new ArrayDeque<>();
    private long scanCost;

    public StartTimeSimulation(ClusterCache cache, Placer placer, Collection<Gang> estimated) {
        this.cache = cache;
        this.placer = placer;
        // The end of a NodeReservation frees no assignment, but gangs may start then.
        cache.nodeReservations().inForce().forEach(reservation -> endings.put(reservation.end(), new ArrayList<>()));
        for (Gang gang : estimated) {
            Instant end = gang.runTime().nextEnd(cache.now());
            if (end != null && end.isAfter(cache.now()) && !gang.used().isZero()) {
                endings.computeIfAbsent(end, _ -> new ArrayList<>()).addAll(gang.assignments());
            }
        }
    }

    public long scanCost() {
        return scanCost;
    }

    /** When each gang would start. It leaves out the gangs that depend on a job whose end is unknown. */
    public Map<Gang, Instant> of(List<Waiter> inOrder) {
        Map<Gang, Instant> starts = new HashMap<>();
        List<Waiter> waiting = new ArrayList<>(inOrder);
        cache.pods().aboutToBeFreed(cache.now()).forEach(this::end);
        for (int tries = 0; !waiting.isEmpty() && !endings.isEmpty() && tries < MAX_TRIES; ) {
            var ending = requireNonNull(endings.pollFirstEntry());
            ending.getValue().forEach(this::end);
            for (Iterator<Waiter> each = waiting.iterator(); each.hasNext(); tries++, scanCost++) {
                Waiter waiter = each.next();
                if (start(waiter, ending.getKey())) {
                    starts.put(waiter.gang(), ending.getKey());
                    each.remove();
                } else if (waiter.reserved()) {
                    break;
                }
            }
        }
        undoing.forEach(Runnable::run);
        return starts;
    }

    private void end(Assignment assignment) {
        scanCost++;
        cache.assignments().simulateRemove(assignment);
        undoing.push(() -> cache.assignments().undoRemove(assignment));
    }

    private boolean start(Waiter waiter, Instant time) {
        PlacementAttempt attempt = placer.attempt(
                requireNonNull(waiter.gang().queue()),
                waiter.request().with(cache.nodeReservations().accessAt(waiter.gang(), time)));
        Trial trial = attempt.mayFit() ? attempt.tryPlace(waiter.gang()) : null;
        if (trial == null) {
            return false;
        }
        undoing.push(trial::close);
        Instant end = waiter.gang().runTime().nextEnd(time);
        if (end != null && end.isAfter(time)) {
            endings.computeIfAbsent(end, _ -> new ArrayList<>()).addAll(trial.assignments());
        }
        return true;
    }
}
