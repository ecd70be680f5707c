package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Estimates when pods will end and free their assignments, going by their jobs' running estimates and their ages. */
public final class PodEndTimes {
    /**
     * How long it is until a gang with a reservation can start, and whether that follows from an estimate or is only a
     * guess.
     */
    record Start(Duration in, boolean estimated) {}

    private final ClusterCache cache;
    private long scanCost;

    public PodEndTimes(ClusterCache cache) {
        this.cache = cache;
    }

    /** What the answers so far have cost, in units of {@link io.merapi.scheduler.feature.ClusterScanRateLimiter}. */
    public long scanCost() {
        return scanCost;
    }

    /** When the pod should end. Null if that is not known, as when its estimate has run out. */
    @Nullable
    Instant end(Assignment assignment) {
        Gang gang = assignment.gang();
        Instant end = gang == null ? null : gang.runTime().nextEnd(cache.now());
        return assignment.isLeaving() ? cache.now() : end != null && end.isAfter(cache.now()) ? end : null;
    }

    /**
     * Whether it makes sense to wait for the pod. Other schedulers would refill what their pods leave, and a service's
     * pod is restarted whenever it ends.
     */
    boolean willEnd(Assignment assignment) {
        Gang gang = assignment.gang();
        PodInfo pod = assignment.pod();
        if (pod != null && assignment.isLeaving()) {
            return pod.isAboutToLeave(cache.now());
        }
        return assignment.state() != Assignment.State.RESERVED
                && gang != null
                && gang.queue() != null
                && (pod == null || !gang.runsForEver(pod));
    }

    /**
     * The earliest time at which the reserved capacity may be needed. A pod whose end is unknown may end at any moment.
     */
    public Instant neededAt(Reservation reservation) {
        Function<Assignment, Instant> earliestEnd = assignment -> requireNonNullElse(end(assignment), cache.now());
        return onItsNodes(reservation, earliestEnd)
                .map(earliestEnd)
                .max(Comparator.naturalOrder())
                .orElse(cache.now());
    }

    /**
     * When the reservation's gang can start. A pod without an estimate that has run over twice as long as {@code
     * longestRun} is guessed to run as long again. A younger one is guessed to end at once.
     *
     * @param longestRun the longest run of the pods that have been seen to end
     */
    Start start(Reservation reservation, Duration longestRun) {
        Function<Assignment, Instant> likelyEnd = assignment -> {
            Duration age = age(assignment);
            return requireNonNullElse(
                    statedEnd(assignment),
                    age.dividedBy(2).compareTo(longestRun) > 0 ? cache.now().plus(age) : cache.now());
        };
        return inTheWay(reservation, likelyEnd)
                .max(Comparator.comparing(likelyEnd))
                .map(last -> new Start(Duration.between(cache.now(), likelyEnd.apply(last)), statedEnd(last) != null))
                .orElse(new Start(Duration.ZERO, false));
    }

    /** Whether a pod that was bound after that time, and not as backfill, must end before the gang can start. */
    boolean isBehindPodNewerThan(Instant time, Reservation reservation) {
        return inTheWay(reservation, assignment -> requireNonNullElse(statedEnd(assignment), cache.now()))
                .anyMatch(assignment -> {
                    Gang gang = assignment.gang();
                    return cache.now().minus(age(assignment)).isAfter(time)
                            && (gang == null || ReservationState.of(gang).backfill == null);
                });
    }

    /**
     * A cut-off for a suspended reservation: pods bound before it count as long-running. It covers all pods older than
     * {@code longRun}, and those in the way that are known to go on for longer than that.
     */
    public Instant longRunningBefore(Reservation reservation, Duration longRun) {
        Function<Assignment, Instant> end = assignment -> requireNonNullElse(statedEnd(assignment), cache.now());
        return inTheWay(reservation, end)
                .filter(assignment -> end.apply(assignment).isAfter(cache.now().plus(longRun)))
                .map(assignment -> cache.now().minus(age(assignment)))
                .reduce(cache.now().minus(longRun), BinaryOperator.maxBy(Comparator.naturalOrder()))
                .plusSeconds(1);
    }

    Duration age(Assignment assignment) {
        PodInfo pod = assignment.pod();
        return pod == null
                        || assignment.state() != Assignment.State.BOUND
                        || pod.boundAt().isAfter(cache.now())
                ? Duration.ZERO
                : Duration.between(pod.boundAt(), cache.now());
    }

    /** The pod's end by its job's estimate, by a limit of which it has used half, or for a pod that is being deleted, by its grace period. */
    private @Nullable Instant statedEnd(Assignment assignment) {
        PodInfo pod = assignment.pod();
        Instant goneBy = pod == null ? null : pod.facts().preemption().deletionDeadline();
        if (goneBy != null && goneBy.isAfter(cache.now())) {
            return goneBy;
        }
        Instant end = end(assignment);
        Gang gang = assignment.gang();
        // Most jobs end long before their limit. Going by a limit of days would make every reservation look too costly.
        boolean onlyAFarLimit = end != null
                && gang != null
                && !end.equals(gang.runTime().estimatedEnd(cache.now()))
                && end.isAfter(cache.now().plus(age(assignment)));
        return onlyAFarLimit ? null : end;
    }

    private Stream<Assignment> inTheWay(Reservation reservation, Function<Assignment, Instant> end) {
        return Stream.concat(onItsNodes(reservation, end), withinCapabilities(reservation, end));
    }

    private Stream<Assignment> onItsNodes(Reservation reservation, Function<Assignment, Instant> end) {
        return reservation.assignments().stream()
                .collect(Collectors.toMap(
                        Assignment::node, Assignment::request, ResourceVector::plus, LinkedHashMap::new))
                .entrySet()
                .stream()
                .flatMap(reserved -> {
                    NodeInfo node = reserved.getKey();
                    ResourceVector free = node.allocatable()
                            .minus(node.requested(assignment -> assignment.state() != Assignment.State.RESERVED));
                    return Stream.concat(
                            firstToEnd(
                                    node.assignments().stream(),
                                    reserved.getValue().excessOver(free),
                                    end),
                            onItsCards(reservation, node, end));
                });
    }

    /** The assignments that must end, the earliest first, before the reserved parts of the node's cards are free. */
    private Stream<Assignment> onItsCards(Reservation reservation, NodeInfo node, Function<Assignment, Instant> end) {
        if (node.cards().sets().isEmpty()) {
            return Stream.empty();
        }
        List<Assignment> reserved = node.assignments().stream()
                .filter(assignment -> assignment.state() == Assignment.State.RESERVED
                        && Objects.equals(
                                assignment.gang(),
                                reservation.assignments().getFirst().gang()))
                .toList();
        NodeCards cards = node.cardsWith(
                assignment -> assignment.state() != Assignment.State.RESERVED || reserved.contains(assignment));
        List<Assignment> needed = new ArrayList<>();
        for (Assignment running : node.assignments().stream()
                .filter(this::willEnd)
                .sorted(Comparator.comparing(end))
                .toList()) {
            NodeCards before = cards;
            if (reserved.stream()
                    .map(Assignment::booking)
                    .anyMatch(own -> own.overlaps(running.booking()) && before.isOverbooked(own))) {
                needed.add(running);
                cards = cards.plus(running.booking(), -1);
            }
        }
        return needed.stream();
    }

    private Stream<Assignment> withinCapabilities(Reservation reservation, Function<Assignment, Instant> end) {
        ResourceVector asked = reservation.amount();
        return reservation.queue().pathToRoot().stream().flatMap(owner -> {
            ResourceVector used = owner.usage().used();
            ResourceVector lacking = ResourceVector.of(
                    asked.size(),
                    resource -> asked.get(resource) == 0
                            ? 0
                            : Math.max(
                                    0,
                                    ResourceVector.sum(used.get(resource), asked.get(resource))
                                            - owner.capability().getOrDefault(resource, Long.MAX_VALUE)));
            return firstToEnd(
                    cache.nodes()
                            .all()
                            .flatMap(node -> node.assignments().stream())
                            .filter(assignment -> {
                                scanCost++;
                                QueueInfo queue = assignment.queue();
                                return queue != null && queue.pathToRoot().contains(owner);
                            }),
                    lacking,
                    end);
        });
    }

    /** The assignments that must end, the earliest first, before {@code lacking} is free. */
    private Stream<Assignment> firstToEnd(
            Stream<Assignment> assignments, ResourceVector lacking, Function<Assignment, Instant> end) {
        if (lacking.isZero()) {
            return Stream.empty();
        }
        List<Assignment> needed = new ArrayList<>();
        ResourceVector rest = lacking;
        for (Assignment assignment : assignments
                .filter(this::willEnd)
                .sorted(Comparator.comparing(end))
                .toList()) {
            scanCost++;
            ResourceVector less = rest.excessOver(assignment.request());
            if (!less.equals(rest)) {
                needed.add(assignment);
            }
            rest = less;
        }
        return needed.stream();
    }
}
