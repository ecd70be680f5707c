package io.merapi.scheduler.reservation;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What reservation, backfill and start-time estimates remember about one gang. */
public final class ReservationState implements FeatureStates.State {
    @Nullable
    HoldAnnotation reservation;

    @Nullable
    HoldAnnotation backfill;

    @Nullable
    Instant expectedStart;

    String message = "";

    /** When it last lost its minimum. If it never has, it has waited since its creation. */
    @Nullable
    Instant waitingSince;

    boolean wasRunning;

    /** The gangs that it will evict when their protection ends, and when that is. */
    Map<Gang, Instant> futureVictims = Map.of();

    private ReservationState() {}

    public static ReservationState of(Gang gang) {
        return gang.featureStates().get(ReservationState.class, ReservationState::new);
    }

    /** Takes over what an earlier scheduler wrote on the PodGroup. A reservation cannot be older than its group. */
    public static void resume(Gang gang, HoldAnnotation annotation, Instant groupCreated) {
        if (annotation.cause() == HoldAnnotation.Cause.BACKFILL) {
            setBackfill(gang, annotation);
        } else {
            of(gang).reservation = annotation.notBefore(groupCreated);
        }
    }

    static void setBackfill(Gang gang, @Nullable HoldAnnotation backfill) {
        of(gang).backfill = backfill;
        gang.runTime().setEstimateAtBackfill(backfill == null ? null : backfill.estimate());
    }

    /** The pods of a backfilled gang outlive its PodGroup, and still occupy the reserved capacity. */
    @Override
    public ReservationState afterGroupDeleted() {
        var next = new ReservationState();
        next.backfill = backfill;
        return next;
    }

    /** It stays while the reservation is suspended or has lost its nodes, so that the gang keeps its place by age. */
    public @Nullable HoldAnnotation reservation() {
        return reservation;
    }

    /** Returns true if they have changed. A gang that has any is due a reservation at once. */
    public boolean setFutureVictims(Map<Gang, Instant> evictableAt) {
        boolean changed = !evictableAt.equals(futureVictims);
        futureVictims = evictableAt;
        return changed;
    }

    /** Whether the gang has a reservation, or is about to have it again. */
    public boolean isReserving() {
        return reservation != null && !reservation.suspended();
    }

    /**
     * Set if the gang runs in capacity that is reserved for another. It may then be evicted if it overruns its
     * estimate.
     */
    public @Nullable HoldAnnotation backfill() {
        return backfill;
    }

    /** When it is expected to start, going by the running estimates of other gangs. */
    public @Nullable Instant expectedStart() {
        return expectedStart;
    }

    /** What the PodGroup's condition says about reservations, or empty. Pods are not told, because it changes often. */
    public String message() {
        return message;
    }
}
