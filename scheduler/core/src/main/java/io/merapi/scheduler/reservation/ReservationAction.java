package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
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
import io.merapi.scheduler.reservation.ReservationHolders.Purpose;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reserves capacity for starving gangs. A queue has one reservation at a time on any pool, and queues take turns. For
 * all other capacity a holder keeps its place in the order, so an old backlog cannot take the cluster from other
 * queues.
 *
 * <p>{@link StarvingGangs} begins a reservation. This class renews, suspends and ends it.
 */
public final class ReservationAction implements RequeueHooks {
    /** The events after which reservations, backfill and start times may have to be worked out again. */
    public static final Set<ClusterEvent> EVENTS =
            ClusterEvent.union(ClusterEvent.PODS_OR_LAYOUT, ClusterEvent.RESERVATION_CHANGED);

    /** Closing it puts back the reservations that were removed for a simulation. */
    public interface Undo extends AutoCloseable {
        @Override
        void close();
    }

    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final ActionSettings.ReservationSettings settings;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();

    private final SuspendedReservations suspended = new SuspendedReservations();
    private final ReservationHolders reservationHolders;
    private final UserPrecedence users;
    private final PostponedReservations postponed;
    private final ReservationTurns turns;
    private final FollowingReservations following;
    private final Reserver reserver;
    private final StarvingGangs starving;
    private final ReservedCapacityAccess access;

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
        this.schedulingQueue = schedulingQueue;
        this.settings = framework.config().actionSettings().reservation();
        this.reserver = new Reserver(
                cache, placer, reservationHolders, suspended, users, turns, following, limiter, settings.holdFor());
        this.starving = new StarvingGangs(
                cache, framework, schedulingQueue, reserver, reservationHolders, users, turns, postponed, limiter);
        this.access = new ReservedCapacityAccess(reservationHolders, users, following);
    }

    public StarvingGangs starving() {
        return starving;
    }

    public ReservedCapacityAccess access() {
        return access;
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
                reserver.drop(gang);
            }
            state.reservation = null;
            following.forget(gang);
            suspended.remove(gang);
        } else if (annotation.suspended()) {
            suspended.reconcile(gang, request, cycle.now());
        } else if (reservation != null
                && reason != null
                && (!reason.code().isForCapacity() || reason.code() == WaitReason.Code.HELD_FOR_OTHERS)) {
            reserver.drop(gang);
            reserver.lose(gang, cycle);
        } else if (reservation == null
                || spec == null
                || !request.access().closed().equals(spec.request().access().closed())
                || (!request.equals(spec.request())
                        && gang.expectedPods().outstanding().isEmpty())
                || (reservation.assignments().isEmpty()
                        && reason != null
                        && reason.code() != WaitReason.Code.QUEUE_AT_CAPABILITY)) {
            reserver.drop(gang);
            GangQueueingState.of(gang).retryFirst();
        }
    }

    /** Releases the reservation, until the gang can do without the pods that were bound before that time. */
    public void suspend(Gang gang, Instant longRunningBefore, CurrentCycle cycle) {
        reserver.drop(gang);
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
        over.ifPresent(gang -> reserver.giveWay(gang, cycle));
        return over.isPresent();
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
                || !(reserver.reserve(gang, bucket, List.of(), cycle)
                        || (!younger.isEmpty() && reserver.reserve(gang, bucket, younger, cycle)))) {
            reserver.lose(gang, cycle);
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

    /** Called when the bucket's first gang was placed in spite of these holders. Says whether a reservation ended. */
    public boolean placedAheadOf(List<Gang> ignored, PendingBucket bucket, CurrentCycle cycle) {
        List<Gang> usedUp =
                ignored.stream().filter(holder -> users.usesUp(bucket, holder)).toList();
        usedUp.forEach(holder -> reserver.giveWay(holder, cycle));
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
            reserver.giveWay(gang, cycle);
        }
        return givesUp;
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
        starving.cycleEnded();
        postponed.wakeAtFirstEnd(cycle);
        turns.wakeAtFirstEnd(cycle);
    }
}
