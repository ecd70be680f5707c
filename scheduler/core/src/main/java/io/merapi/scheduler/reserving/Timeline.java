package io.merapi.scheduler.reserving;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** When seats are expected to be free, going by their jobs' estimates. */
public final class Timeline {
    /** How long it is until a reserving gang can start, and whether that is by an estimate or only a guess. */
    record Start(Duration in, boolean estimated) {}

    private final Cluster cluster;
    private long work;

    public Timeline(Cluster cluster) {
        this.cluster = cluster;
    }

    /** A measure of what the answers so far have cost. */
    public long work() {
        return work;
    }

    /** Null if that is not known, as when the estimate has run out. */
    @Nullable
    Instant end(Seat seat) {
        Gang gang = seat.gang();
        Instant end = gang == null ? null : gang.expectedEnd(cluster.now());
        return seat.isLeaving() ? cluster.now() : end != null && end.isAfter(cluster.now()) ? end : null;
    }

    /**
     * Whether waiting for it makes sense. Other schedulers would refill what their pods leave, and a service's pod, which is
     * restarted whenever it ends, is never done.
     */
    boolean willEnd(Seat seat) {
        Gang gang = seat.gang();
        Member pod = seat.pod();
        if (pod != null && seat.isLeaving()) {
            return pod.isAboutToLeave(cluster.now());
        }
        return seat.state() != Seat.State.RESERVED
                && gang != null
                && gang.queue() != null
                && (pod == null
                        || !pod.facts().tenure().restarts()
                        || gang.forecast().exists()
                        || gang.conduct().estimate() != null);
    }

    /** The reserved room is not needed before this. A pod whose end is unknown may end at any moment. */
    public Instant neededAt(Reservation reservation) {
        Function<Seat, Instant> earliestEnd = seat -> requireNonNullElse(end(seat), cluster.now());
        return onItsNodes(reservation, earliestEnd)
                .map(earliestEnd)
                .max(Comparator.naturalOrder())
                .orElse(cluster.now());
    }

    /**
     * A pod without an estimate is guessed to run for as long again as it has, unless it is like those that have been seen to end.
     *
     * @param longestRun of the pods that have been seen to end
     */
    Start start(Reservation reservation, Duration longestRun) {
        Function<Seat, Instant> likelyEnd = seat -> {
            Duration age = age(seat);
            return requireNonNullElse(
                    statedEnd(seat),
                    age.dividedBy(2).compareTo(longestRun) > 0 ? cluster.now().plus(age) : cluster.now());
        };
        return inTheWay(reservation, likelyEnd)
                .max(Comparator.comparing(likelyEnd))
                .map(last -> new Start(Duration.between(cluster.now(), likelyEnd.apply(last)), statedEnd(last) != null))
                .orElse(new Start(Duration.ZERO, false));
    }

    /** Whether a pod that was bound after that time, and not as backfill, must end before the gang can start. */
    boolean isBehindPodNewerThan(Instant time, Reservation reservation) {
        return inTheWay(reservation, seat -> requireNonNullElse(statedEnd(seat), cluster.now()))
                .anyMatch(seat -> {
                    Gang gang = seat.gang();
                    return cluster.now().minus(age(seat)).isAfter(time)
                            && (gang == null || gang.progress().loan == null);
                });
    }

    /** The pods bound before this time include all that have run for so long, and those in the way that are known to go on for longer. */
    public Instant longRunningBefore(Reservation reservation, Duration longRun) {
        Function<Seat, Instant> end = seat -> requireNonNullElse(statedEnd(seat), cluster.now());
        return inTheWay(reservation, end)
                .filter(seat -> end.apply(seat).isAfter(cluster.now().plus(longRun)))
                .map(seat -> cluster.now().minus(age(seat)))
                .reduce(cluster.now().minus(longRun), BinaryOperator.maxBy(Comparator.naturalOrder()))
                .plusSeconds(1);
    }

    Duration age(Seat seat) {
        Member pod = seat.pod();
        return pod == null || seat.state() != Seat.State.TAKEN || pod.since().isAfter(cluster.now())
                ? Duration.ZERO
                : Duration.between(pod.since(), cluster.now());
    }

    /** By its job's estimate, or for a pod that is being deleted, by its grace period. */
    private @Nullable Instant statedEnd(Seat seat) {
        Member pod = seat.pod();
        Instant goneBy = pod == null ? null : pod.facts().tenure().goneBy();
        return goneBy != null && goneBy.isAfter(cluster.now()) ? goneBy : end(seat);
    }

    private Stream<Seat> inTheWay(Reservation reservation, Function<Seat, Instant> end) {
        return Stream.concat(onItsNodes(reservation, end), withinCapabilities(reservation, end));
    }

    private Stream<Seat> onItsNodes(Reservation reservation, Function<Seat, Instant> end) {
        return reservation.seats().stream()
                .collect(Collectors.toMap(Seat::node, Seat::request, Amounts::plus, LinkedHashMap::new))
                .entrySet()
                .stream()
                .flatMap(reserved -> {
                    NodeState node = reserved.getKey();
                    Amounts free = node.allocatable().minus(node.roomOf(seat -> seat.state() != Seat.State.RESERVED));
                    return firstToEnd(node.seats().stream(), reserved.getValue().beyond(free), end);
                });
    }

    private Stream<Seat> withinCapabilities(Reservation reservation, Function<Seat, Instant> end) {
        Amounts asked = reservation.amount();
        return reservation.queue().lineage().stream().flatMap(owner -> {
            Amounts used = owner.balance().used();
            Amounts lacking = Amounts.of(
                    asked.size(),
                    resource -> asked.get(resource) == 0
                            ? 0
                            : Math.max(
                                    0,
                                    Amounts.sum(used.get(resource), asked.get(resource))
                                            - owner.capability().getOrDefault(resource, Long.MAX_VALUE)));
            return firstToEnd(
                    cluster.nodes().all().flatMap(node -> node.seats().stream()).filter(seat -> {
                        work++;
                        QueueAccount queue = seat.queue();
                        return queue != null && queue.lineage().contains(owner);
                    }),
                    lacking,
                    end);
        });
    }

    /** Those of the seats that must be given up, the earliest first, before this much is free. */
    private Stream<Seat> firstToEnd(Stream<Seat> seats, Amounts lacking, Function<Seat, Instant> end) {
        if (lacking.isZero()) {
            return Stream.empty();
        }
        List<Seat> needed = new ArrayList<>();
        Amounts rest = lacking;
        for (Seat seat :
                seats.filter(this::willEnd).sorted(Comparator.comparing(end)).toList()) {
            work++;
            Amounts less = rest.beyond(seat.request());
            if (!less.equals(rest)) {
                needed.add(seat);
            }
            rest = less;
        }
        return needed.stream();
    }
}
