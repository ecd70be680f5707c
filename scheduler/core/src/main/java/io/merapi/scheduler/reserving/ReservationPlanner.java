package io.merapi.scheduler.reserving;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.placement.Bisection;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the seats that a gang could have soonest, by placing it in the cluster as it will be when enough pods have ended. */
public final class ReservationPlanner {
    private record Ending(Seat seat, Instant time, int crowd) {}

    /** Of pods whose end is unknown, those of one node go together, so that few nodes drain and the others keep serving. */
    private static final Comparator<Ending> SOONEST_FIRST = Comparator.comparing(Ending::time)
            .thenComparingInt(Ending::crowd)
            .thenComparing(ending -> ending.seat().node().name());

    private final Cluster cluster;
    private final Placer placer;
    private final Gang gang;
    private final Need need;
    private final QueueAccount queue;
    private final List<Seat> endings;
    private int ended;

    /** Pods that were bound before {@code longRunningBefore} are not waited for. */
    public ReservationPlanner(Cluster cluster, Placer placer, Gang gang, Need need, Instant longRunningBefore) {
        this.cluster = cluster;
        this.placer = placer;
        this.gang = gang;
        this.need = need;
        this.queue = requireNonNull(gang.queue());
        var timeline = new Timeline(cluster);
        Set<Pool> pools = Set.copyOf(placer.attempt(queue, need).pools());
        boolean limited =
                queue.lineage().stream().anyMatch(each -> !each.capability().isEmpty());
        this.endings = cluster.nodes()
                .all()
                .filter(node -> limited || pools.contains(node.pool()))
                .flatMap(node -> {
                    List<Seat> ending = node.seats().stream()
                            .filter(seat -> !gang.equals(seat.gang()) || seat.isLeaving())
                            .filter(timeline::willEnd)
                            .filter(seat ->
                                    !cluster.now().minus(timeline.age(seat)).isBefore(longRunningBefore))
                            .toList();
                    return ending.stream()
                            .map(seat -> new Ending(
                                    seat,
                                    requireNonNullElse(timeline.end(seat), guessedEnd(timeline.age(seat))),
                                    ending.size()));
                })
                .sorted(SOONEST_FIRST)
                .map(Ending::seat)
                .toList();
    }

    /** An estimate that is near is better than a guess, and a pod that has run for long is likely to go on. */
    private Instant guessedEnd(Duration age) {
        return cluster.now().plus(Collections.max(List.of(age, Drain.NEAR)));
    }

    /** A measure of what planning costs. */
    public int work() {
        return endings.size();
    }

    /** Null if the gang would not fit though all those pods ended, or if it is not for them that it waits. */
    public @Nullable Reservation reserve(boolean capabilityOnly) {
        try {
            if (Bisection.shortest(
                            this::endFirst, () -> placer.attempt(queue, need).fits(gang))
                    <= 0) {
                return null;
            }
            try (Trial trial = placer.attempt(queue, need).tryOut(gang)) {
                return trial == null
                        ? null
                        : new Reservation(
                                cluster.seats(),
                                queue,
                                capabilityOnly ? List.of() : trial.handOver(),
                                placer.attempt(queue, need).least());
            }
        } finally {
            endFirst(0);
        }
    }

    private int endFirst(int count) {
        for (; ended > count; ended--) {
            cluster.seats().restore(endings.get(ended - 1));
        }
        for (; ended < Math.min(count, endings.size()); ended++) {
            cluster.seats().lift(endings.get(ended));
        }
        return ended;
    }
}
