package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.placement.FewestRemovalsSearch;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the assignments that a gang could have soonest, by placing it in the cluster as that will be when enough pods
 * have ended.
 */
public final class ReservationPlanner {
    private record Ending(Assignment assignment, Instant time, int podsOnNode) {}

    /**
     * Among pods with the same expected end, those on one node are counted out together, so that few nodes drain and
     * the others keep working.
     */
    private static final Comparator<Ending> SOONEST_FIRST = Comparator.comparing(Ending::time)
            .thenComparingInt(Ending::podsOnNode)
            .thenComparing(ending -> ending.assignment().node().name());

    private final ClusterCache cache;
    private final Placer placer;
    private final Gang gang;
    private GangRequest request;
    private final QueueInfo queue;
    private final List<Ending> endings;
    private int ended;

    /** Pods that were bound before {@code longRunningBefore} are not waited for. */
    public ReservationPlanner(
            ClusterCache cache, Placer placer, Gang gang, GangRequest request, Instant longRunningBefore) {
        this.cache = cache;
        this.placer = placer;
        this.gang = gang;
        this.request = request;
        this.queue = requireNonNull(gang.queue());
        var endTimes = new PodEndTimes(cache);
        Set<Pool> pools = Set.copyOf(placer.attempt(queue, request).pools());
        boolean limited =
                queue.pathToRoot().stream().anyMatch(each -> !each.capability().isEmpty());
        Map<Gang, Instant> victims = ReservationState.of(gang).futureVictims;
        Function<Assignment, @Nullable Instant> evictedAt =
                assignment -> assignment.gang() == null ? null : victims.get(assignment.gang());
        this.endings = cache.nodes()
                .all()
                .filter(node -> limited || pools.contains(node.pool()))
                .flatMap(node -> {
                    List<Assignment> ending = node.assignments().stream()
                            .filter(assignment -> !gang.equals(assignment.gang()) || assignment.isLeaving())
                            .filter(assignment -> endTimes.willEnd(assignment) || evictedAt.apply(assignment) != null)
                            .filter(assignment ->
                                    !cache.now().minus(endTimes.age(assignment)).isBefore(longRunningBefore))
                            .toList();
                    return ending.stream()
                            .map(assignment -> new Ending(
                                    assignment,
                                    Stream.of(evictedAt.apply(assignment), endTimes.end(assignment))
                                            .filter(Objects::nonNull)
                                            .min(Comparator.naturalOrder())
                                            .orElseGet(() -> guessedEnd(endTimes.age(assignment))),
                                    ending.size()));
                })
                .sorted(SOONEST_FIRST)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /**
     * A pod without an estimate is guessed to run as long again, and for at least 4 hours. So one whose estimate is
     * near is preferred.
     */
    private Instant guessedEnd(Duration age) {
        return cache.now().plus(Collections.max(List.of(age, ReservationIdleCost.NEAR)));
    }

    /** Waits for the pods of the gang's own queue before any others, so that other queues keep their nodes. */
    void preferOwnQueue() {
        endings.sort(
                Comparator.comparing(ending -> !queue.equals(ending.assignment().queue())));
    }

    /** Among the pods that may end soon, waits for those of these queues, and of these users of its own queue, before any others. */
    void preferPodsOf(Set<QueueInfo> queues, Set<String> users) {
        if (!(queues.isEmpty() && users.isEmpty())
                && ReservationState.of(gang).futureVictims.isEmpty()) {
            Instant soon = cache.now().plus(ReservationIdleCost.NEAR);
            endings.sort(Comparator.comparing(ending -> ending.time().isAfter(soon)
                    || !(queues.contains(ending.assignment().queue()) || isOfAny(users, ending.assignment()))));
        }
    }

    private boolean isOfAny(Set<String> users, Assignment assignment) {
        Gang owner = assignment.gang();
        return owner != null && queue.equals(assignment.queue()) && users.contains(owner.user());
    }

    /** What planning costs, in units of {@link io.merapi.scheduler.feature.ClusterScanRateLimiter}. */
    public int scanCost() {
        return endings.size();
    }

    /** Null if the gang would not fit even if all those pods ended, or if it fits without any of them ending. */
    public @Nullable Reservation reserve(boolean capabilityOnly) {
        try (var _ =
                cache.claims().simulateDeallocation(request.podSets().stream().map(GangRequest.PodSet::key))) {
            if (!endEnough()) {
                return null;
            }
            PlacementAttempt attempt = placer.attempt(queue, request);
            try (Trial trial = attempt.tryPlace(gang)) {
                if (trial == null) {
                    return null;
                }
                // What All and firstAvailable will be charged is known only from a placement.
                ResourceVector amount = attempt.minResources()
                        .max(trial.assignments().stream()
                                .map(Assignment::deviceCharge)
                                .reduce(ResourceVector.NONE, ResourceVector::plus));
                return new Reservation(
                        cache.assignments(), queue, capabilityOnly ? List.of() : trial.handOver(), amount);
            }
        } finally {
            endFirst(0);
        }
    }

    /**
     * Ends the fewest pods that let the gang fit. If by the time those end it would run into a NodeReservation, it
     * tries again without those nodes, which would otherwise drain in vain.
     */
    private boolean endEnough() {
        while (FewestRemovalsSearch.find(
                        this::endFirst, () -> placer.attempt(queue, request).fits(gang))
                > 0) {
            var endTimes = new PodEndTimes(cache);
            Instant start = endings.subList(0, ended).stream()
                    .map(Ending::assignment)
                    .flatMap(assignment -> Stream.ofNullable(endTimes.end(assignment)))
                    .max(Comparator.naturalOrder())
                    .orElse(cache.now());
            NodeReservationAccess then = cache.nodeReservations().accessBetween(gang, cache.now(), start);
            if (request.access().closed().keySet().containsAll(then.closed().keySet())) {
                return true;
            }
            request = request.with(then);
            endFirst(0);
        }
        return false;
    }

    private int endFirst(int count) {
        for (; ended > count; ended--) {
            cache.assignments().undoRemove(endings.get(ended - 1).assignment());
        }
        for (; ended < Math.min(count, endings.size()); ended++) {
            cache.assignments().simulateRemove(endings.get(ended).assignment());
        }
        return ended;
    }
}
