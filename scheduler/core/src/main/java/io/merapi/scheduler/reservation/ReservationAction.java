package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.hold.HoldRegistry;
import io.merapi.scheduler.pastuse.waiting.FollowingReservations;
import io.merapi.scheduler.pastuse.waiting.ReservationTurns;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserRank;
import io.merapi.scheduler.reservation.ReservationHolders.Purpose;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reserves capacity for starving gangs. A queue has one reservation at a time on any pool, and queues take turns. For
 * all other capacity a holder keeps its place in the order, so an old backlog cannot take the cluster from other
 * queues.
 */
public final class ReservationAction implements RequeueHooks {
    /** The events after which reservations, backfill and start times may have to be worked out again. */
    public static final Set<ClusterEvent> EVENTS =
            ClusterEvent.union(ClusterEvent.PODS_OR_LAYOUT, ClusterEvent.RESERVATION_CHANGED);

    private static final int MAX_CONSIDERED = 200;
    private static final Duration RETRY = Duration.ofMinutes(1);

    /** Closing it puts back the reservations that were removed for a simulation. */
    public interface Undo extends AutoCloseable {
        @Override
        void close();
    }

    private final ClusterCache cache;

    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final ActionSettings.ReservationSettings settings;
    private final ReservationMessages messages;
    private final StarvationTracker starving;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    private final SuspendedReservations suspended = new SuspendedReservations();
    private final ReservationHolders reservationHolders;
    private final UserPrecedence users;
    private final PostponedReservations postponed;
    private final ReservationTurns turns;
    private final FollowingReservations following;
    private final Map<PendingBucket, Instant> failed = new HashMap<>();
    private final ClusterEventCounters.Subscription events;

    /** A gang gets one new reservation in a cycle, so that one which it cannot keep is not made again and again. */
    private final Set<Gang> reservedInCycle = new HashSet<>();

    public ReservationAction(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            SchedulingQueue schedulingQueue,
            HoldRegistry holdRegistry,
            ReservationIdleBudgets budgets) {
        this.turns = new ReservationTurns(cache, schedulingQueue, framework.queueStandings());
        this.following = new FollowingReservations(cache, schedulingQueue, turns);
        this.reservationHolders = new ReservationHolders(placer, holdRegistry, following);
        this.users = new UserPrecedence(placer, schedulingQueue, reservationHolders);
        this.postponed = new PostponedReservations(cache.gangs(), budgets, this::isOwed);
        this.cache = cache;
        this.events = cache.events().subscribe(EVENTS);
        this.starving = new StarvationTracker(cache.gangs(), framework);
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.settings = framework.config().actionSettings().reservation();
        this.messages = new ReservationMessages(cache.gangs(), schedulingQueue, postponed);
    }

    public List<Gang> holders() {
        return reservationHolders.all();
    }

    /** Whether the gang's user or queue has used less than others who would get the capacity without a reservation. */
    public boolean isOwed(Gang gang) {
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        return users.isOwed(gang)
                || (bucket != null && !turns.queuesThatOwe(bucket).isEmpty());
    }

    public SuspendedReservations suspensions() {
        return suspended;
    }

    /**
     * Ends a reservation that is no longer needed, or no longer fits the gang. {@code request} is null unless the gang
     * is queued for its minimum.
     */
    public void reconcile(Gang gang, @Nullable GangRequest request, CurrentCycle cycle) {
        ReservationState state = ReservationState.of(gang);
        HoldAnnotation annotation = state.reservation;
        Reservation reservation = gang.hold().reservation();
        Purpose spec = reservationHolders.get(gang);
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        WaitReason reason = bucket == null ? null : bucket.waitReason();
        if (request == null || reservation != null) {
            turns.forget(gang);
        }
        if (annotation == null || request == null || settings.limit() == 0) {
            // A deleted PodGroup takes its annotation with it, so there may be a reservation without one.
            if (annotation != null || spec != null) {
                drop(gang);
            }
            state.reservation = null;
            following.forget(gang);
            suspended.remove(gang);
        } else if (annotation.suspended()) {
            suspended.reconcile(gang, request, cycle.now());
        } else if (reservation != null
                && reason != null
                && (!reason.code().isForCapacity() || reason.code() == WaitReason.Code.HELD_FOR_OTHERS)) {
            drop(gang);
            lose(gang, cycle);
        } else if (reservation == null
                || spec == null
                || !request.access().closed().equals(spec.request().access().closed())
                || (!request.equals(spec.request())
                        && gang.expectedPods().outstanding().isEmpty())
                || (reservation.assignments().isEmpty()
                        && reason != null
                        && reason.code() != WaitReason.Code.QUEUE_AT_CAPABILITY)) {
            drop(gang);
            GangQueueingState.of(gang).retryFirst();
        }
    }

    /**
     * Called when a gang cannot have its reservation again. If that was ever suspended, the annotation stays, because
     * the number of suspensions decides how much the gang may idle.
     */
    private void lose(Gang gang, CurrentCycle cycle) {
        following.forget(gang);
        HoldAnnotation annotation = requireNonNull(ReservationState.of(gang).reservation);
        ReservationState.of(gang).reservation =
                annotation.longRunningBefore() == null ? null : annotation.withSuspended(true);
        if (ReservationState.of(gang).reservation != null) {
            suspended.tried(gang, !reservationHolders.olderThan(gang).isEmpty(), cycle.now());
        }
    }

    /** Releases the reservation, until the gang can do without the pods that were bound before that time. */
    public void suspend(Gang gang, Instant longRunningBefore, CurrentCycle cycle) {
        drop(gang);
        following.forget(gang);
        ReservationState.of(gang).reservation =
                requireNonNull(ReservationState.of(gang).reservation).suspend(longRunningBefore);
        suspended.add(gang, cycle.now());
        Optional.ofNullable(schedulingQueue.bucketOf(gang))
                .ifPresent(bucket -> postponed.postpones(gang, bucket, cycle.now()));
        cache.gangs().markDirty(gang);
    }

    /**
     * Lets the oldest suspended reservation that is worth a try be renewed. Returns true if a gang must be reconciled.
     */
    public boolean resumeSuspended(CurrentCycle cycle) {
        cache.events().recordIf(postponed.expire(cycle), ClusterEvent.RESERVATION_CHANGED);
        for (Gang gang : ReservationHolders.oldestFirst(suspended.due(cache.layoutVersion(), cycle))) {
            PendingBucket bucket = schedulingQueue.bucketOf(gang);
            if (bucket != null
                    && bucket.waitsForCapacity()
                    && !postponed.postpones(gang, bucket, cycle.now())
                    && limiter.isAvailable(cycle)) {
                if (turns.newRound(limiter, cycle).putsOff(gang, bucket)) {
                    suspended.tried(gang, true, cycle.now());
                    continue;
                }
                limiter.spend(cache.nodes().count(), cycle);
                suspended.remove(gang);
                ReservationState.of(gang).reservation =
                        requireNonNull(ReservationState.of(gang).reservation).withSuspended(false);
                cache.gangs().markDirty(gang);
                return true;
            }
        }
        return postponed.takeMarkedDirty();
    }

    /** Ends a reservation that carries on its queue's turn, once that turn is over. Returns true if it ended one. */
    public boolean endIfTurnIsOver(CurrentCycle cycle) {
        Optional<Gang> over = following.whoseTurnIsOver(cycle);
        over.ifPresent(gang -> {
            drop(gang);
            lose(gang, cycle);
            cache.gangs().markDirty(gang);
        });
        return over.isPresent();
    }

    /**
     * Updates the gang's message and how long it has waited. A gang that is placed at its first turn is never tracked,
     * so it costs nothing here.
     *
     * @param owed whether it could reclaim, and waits for jobs to end instead. It is then due a reservation at once
     */
    public void trackStarvation(Gang gang, @Nullable PendingBucket bucket, boolean owed, Instant now) {
        ReservationState.of(gang).message = bucket == null ? "" : messages.messageFor(gang, bucket);
        if (!starving.reconcile(
                gang,
                bucket == null ? UserRank.NONE : bucket.user(),
                bucket != null && bucket.waitsForCapacity() && settings.limit() > 0,
                owed,
                now)) {
            postponed.forget(gang);
        }
    }

    /**
     * Ends the reservation because another gang takes some of its capacity. The holder is retried first, and may
     * reserve again.
     */
    public void revoke(Gang holder) {
        reservationHolders.remove(holder);
        cache.gangs().markDirty(holder);
    }

    /**
     * Reserves again for a gang that lost its reservation and could not be placed. It keeps its age, so younger
     * reservations give way to it and never the reverse. That is why renewals come to an end.
     */
    public void renew(PendingBucket bucket, CurrentCycle cycle) {
        Gang gang = bucket.first();
        if (!ReservationState.of(gang).isReserving() || gang.hold().reservation() != null) {
            return;
        }
        // Within the queue, the order of users goes before age.
        List<Gang> byAge = reservationHolders.olderThan(gang);
        List<Gang> rivals = reservationHolders.competingInQueue(bucket).toList();
        List<Gang> older = holders().stream()
                .filter(holder -> rivals.contains(holder)
                        ? users.outranks(holder, gang) || (byAge.contains(holder) && !users.outranks(gang, holder))
                        : byAge.contains(holder))
                .toList();
        List<Gang> younger =
                holders().stream().filter(holder -> !older.contains(holder)).toList();
        if (!bucket.waitsForCapacity()
                || older.size() >= settings.limit()
                || rivals.stream().anyMatch(older::contains)
                || !(reserve(gang, bucket, List.of(), cycle)
                        || (!younger.isEmpty() && reserve(gang, bucket, younger, cycle)))) {
            lose(gang, cycle);
            return;
        }
        for (Gang holder : younger.reversed()) {
            if (reservationHolders.size() > settings.limit()
                    || reservationHolders.competingInQueue(bucket).anyMatch(holder::equals)
                    || reservationHolders.overlap(gang, holder)) {
                revoke(holder);
            }
        }
    }

    /**
     * Makes the next reservation that is due. {@code enqueue} is used instead for a group whose pods are not known.
     * Returns true if any gang was marked dirty.
     */
    public boolean reserveForStarving(CurrentCycle cycle, Predicate<Gang> enqueue) {
        cache.events().recordIf(starving.advance(cycle), ClusterEvent.RESERVATION_CHANGED);
        cache.events().recordIf(turns.expire(cycle), ClusterEvent.RESERVATION_CHANGED);

        List<QueueInfo> queues = starving.queues();
        if (!events.hasNew() || (!queues.isEmpty() && !limiter.isAvailable(cycle))) {
            return false;
        }
        if (users.requeueOvertakers()) {
            return true;
        }
        events.markHandled();
        failed.values().removeIf(retryAt -> !retryAt.isAfter(cycle.now()));
        Set<Pool> awaited = new HashSet<>();
        ReservationTurns.Round round = turns.newRound(limiter, cycle);
        for (QueueInfo queue : queues) {
            limiter.spend(starving.usersIn(queue) / 16, cycle);
            for (Gang gang : starving.in(queue)
                    .filter(each -> ReservationState.of(each).reservation == null)
                    .limit(MAX_CONSIDERED)
                    .toList()) {
                PendingBucket bucket = schedulingQueue.bucketOf(gang);
                if (bucket != null
                        && !reservedInCycle.contains(gang)
                        && isEligible(gang, bucket, awaited)
                        && !round.putsOff(gang, bucket)
                        && tryReserve(gang, bucket, awaited, cycle, enqueue)) {
                    starving.reservedIn(queue);
                    if (ReservationState.of(gang).isReserving()) {
                        reservedInCycle.add(gang);
                    }
                    cache.events().record(ClusterEvent.RESERVATION_CHANGED);
                    return true;
                }
            }
        }
        boolean announced = messages.refresh(holders());
        return postponed.takeMarkedDirty() || announced;
    }

    private boolean isEligible(Gang gang, PendingBucket bucket, Set<Pool> awaited) {
        List<Gang> rivals = reservationHolders.competingInQueue(bucket).toList();
        return reservationHolders.size() - rivals.size() < settings.limit()
                && bucket.waitsForCapacity()
                && Collections.disjoint(awaited, bucket.pools())
                && rivals.stream()
                        .allMatch(holder -> holder.hold().reservation() != null && users.outranks(gang, holder));
    }

    private boolean tryReserve(
            Gang gang, PendingBucket bucket, Set<Pool> awaited, CurrentCycle cycle, Predicate<Gang> enqueue) {
        if (!gang.expectedPods().isVcjob()
                && !bucket.minResources().fitsIn(bucket.signature().request().minResources())) {
            return enqueue.test(gang);
        }
        if (postponed.postpones(gang, bucket, cycle.now()) || users.followsSuspended(gang, bucket)) {
            return false;
        }
        List<Gang> outranked = reservationHolders.competingInQueue(bucket).toList();
        if (!failed.containsKey(bucket) && reserve(gang, bucket, outranked, cycle)) {
            outranked.forEach(holder -> giveWay(holder, cycle));
            return true;
        }
        if (!failed.containsKey(bucket) && bucket.awaitsEnqueue() && enqueue.test(gang)) {
            return true;
        }
        failed.putIfAbsent(bucket, cycle.now().plus(RETRY));
        // Other reservations may be why it found too little. Newer gangs may not reserve in its pools meanwhile, or its
        // turn would never come.
        if (reservationHolders.competing(bucket).anyMatch(holder -> !outranked.contains(holder))) {
            awaited.addAll(bucket.pools());
        }
        return false;
    }

    private boolean reserve(Gang gang, PendingBucket bucket, List<Gang> ignorable, CurrentCycle cycle) {
        ReservationState state = ReservationState.of(gang);
        HoldAnnotation annotation = requireNonNullElse(
                state.reservation, new HoldAnnotation(HoldAnnotation.Cause.RESERVATION, cycle.now(), 0));
        var planner = new ReservationPlanner(
                cache,
                placer,
                gang,
                bucket.signature().request(),
                requireNonNullElse(annotation.longRunningBefore(), Instant.MIN));
        limiter.spend(planner.scanCost(), cycle);
        if (turns.followsOwnQueue(bucket) && turns.newRound(limiter, cycle).isContested(bucket)) {
            planner.preferOwnQueue();
        } else {
            planner.preferQueues(turns.queuesThatOwe(bucket));
        }
        Reservation reservation;
        try (var _ = simulateRemove(ignorable)) {
            reservation = planner.reserve(bucket.waitsFor(WaitReason.Code.QUEUE_AT_CAPABILITY));
        }
        if (reservation != null) {
            gang.hold().setReservation(reservation);
            following.reserved(gang, bucket, state.reservation != null);
            state.reservation = annotation;
            reservationHolders.add(
                    gang,
                    new Purpose(bucket.signature().request(), bucket.pools()),
                    cycle.now().plus(settings.holdFor()));
            cache.gangs().markDirty(gang);
            cache.events().record(ClusterEvent.RESERVATION_CHANGED);
        }
        return reservation != null;
    }

    /** Ends a reservation in favor of another user of the queue. Unlike after {@link #revoke}, the holder waits its turn. */
    private void giveWay(Gang holder, CurrentCycle cycle) {
        drop(holder);
        lose(holder, cycle);
        cache.gangs().markDirty(holder);
    }

    /** Called when the bucket's first gang was placed in spite of these holders. Says whether a reservation ended. */
    public boolean placedAheadOf(List<Gang> ignored, PendingBucket bucket, CurrentCycle cycle) {
        List<Gang> usedUp =
                ignored.stream().filter(holder -> users.usesUp(bucket, holder)).toList();
        usedUp.forEach(holder -> giveWay(holder, cycle));
        return !usedUp.isEmpty();
    }

    /**
     * A gang that is retried first to renew its reservation, as after a restart, must not take free capacity ahead of a user who may
     * overtake it. Says whether it gave up its turn.
     */
    public boolean givesUpFirstTurn(Gang gang, CurrentCycle cycle) {
        boolean givesUp = ReservationState.of(gang).isReserving() && !gang.isPartial() && users.anyOvertakerFits(gang);
        if (givesUp) {
            GangQueueingState.of(gang).clearRetryFirst();
            giveWay(gang, cycle);
        }
        return givesUp;
    }

    /** Whether a waiting gang of another user may take the holder's capacity. */
    boolean mayBeOvertaken(Gang holder) {
        return users.overtakersOf(holder).anyMatch(PendingBucket::waitsForCapacity);
    }

    private void drop(Gang gang) {
        if (gang.hold().reservation() != null || reservationHolders.get(gang) != null) {
            suspended.reservationEnded();
            failed.clear();
            cache.events().record(ClusterEvent.RESERVATION_CHANGED);
        }
        gang.hold().setReservation(null);
        reservationHolders.remove(gang);
    }

    /** The holders whose reservations the bucket's first gang may ignore. */
    public List<Gang> ignorableBy(PendingBucket bucket) {
        List<Gang> ignorable = reservationHolders.ignorableBy(bucket);
        List<Gang> overtaken = reservationHolders.size() == 0 ? List.of() : users.overtakenBy(bucket);
        return overtaken.isEmpty()
                ? ignorable
                : Stream.concat(ignorable.stream(), overtaken.stream())
                        .distinct()
                        .toList();
    }

    /** The holders whose reservations the bucket's first gang must respect. */
    public List<Gang> bindingOn(PendingBucket bucket) {
        List<Gang> ignorable = ignorableBy(bucket);
        return holders().stream().filter(holder -> !ignorable.contains(holder)).toList();
    }

    /** Whether the bucket may be able to use capacity that is reserved. */
    public boolean mayIgnoreSome(PendingBucket bucket) {
        return reservationHolders.size() > 0
                && (bucket.signature().urgent()
                        || following.anyIgnorableBy(bucket.signature().queue())
                        || reservationHolders.get(bucket.first()) != null
                        || !bucket.signature().queue().guarantee().isZero()
                        || reservationHolders
                                .competingInQueue(bucket)
                                .anyMatch(holder -> users.mayOvertake(bucket, holder)));
    }

    public static Undo simulateRemove(List<Gang> holders) {
        if (holders.isEmpty()) {
            return () -> {};
        }
        List<Reservation> removed = holders.stream()
                .map(holder -> requireNonNull(holder.hold().reservation()))
                .toList();
        removed.forEach(Reservation::simulateRemove);
        return () -> removed.forEach(Reservation::undoRemove);
    }

    @Override
    public void cycleEnded(CurrentCycle cycle) {
        reservedInCycle.clear();
        postponed.wakeAtFirstEnd(cycle);
        turns.wakeAtFirstEnd(cycle);
    }
}
