package io.merapi.scheduler.cache;

import io.merapi.api.scheduling.PodGroupPhase;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How far a gang has come: enqueued, fully bound, running. The PodGroup's phase is written from this, and after a
 * restart this is read back from the phase and the pods.
 */
public final class GangLifecycle {
    private final Gang gang;
    private boolean enqueued;
    private boolean fullyBound;

    /** Whether the minimum was also seen running, while the gang was fully bound. */
    private boolean hasRun;

    private Instant lastGrewAt = Instant.MIN;
    private @Nullable Instant startedAt;
    private @Nullable Instant lastBoundAt;

    GangLifecycle(Gang gang) {
        this.gang = gang;
    }

    /**
     * Whether the group has left the phase Pending. It never goes back, because its owner may already be creating pods.
     */
    public boolean isEnqueued() {
        return enqueued;
    }

    public void markEnqueued() {
        enqueued = true;
    }

    /** Whether its whole minimum was bound at some time, and some of its pods are still on nodes. */
    public boolean wasFullyBound() {
        return fullyBound;
    }

    /** When it last gained a pod or its PodGroup. Whatever it lacks soon after that is probably on its way. */
    public Instant lastGrewAt() {
        return lastGrewAt;
    }

    /** When the first of its present pods was bound. */
    public @Nullable Instant startedAt() {
        return startedAt;
    }

    /** When this process last bound one of its pods. */
    public @Nullable Instant lastBoundAt() {
        return lastBoundAt;
    }

    /** Brings this up to date with the gang's pods, and says whether its minimum is bound now. */
    public boolean update() {
        GangPods pods = gang.pods();
        gang.lastBoundMinimum().onPodsChanged();
        boolean growing = gang.lastBoundMinimum().isGrowing() && pods.count(PodStage.ASSUMED) == 0;
        boolean placed = pods.count(PodStage.PLACED) > 0;
        // A pod may fail before the last of its gang is seen bound.
        boolean allStarted = placed
                && pods.withBindFailure().isEmpty()
                && gang.startedPods() >= gang.minimum().total()
                && pods.count(PodStage.FAILED) > 0;
        if (gang.facts() != null
                && (allStarted || growing || gang.missing(PodStage.CONFIRMED).isMet())) {
            fullyBound = true;
            hasRun = hasRun
                    || gang.missing(Set.of(PodStage.RUNNING)).isMet()
                    || (growing && pods.count(PodStage.BOUND) == 0);
            return true;
        }
        if (!placed) {
            fullyBound = false;
            hasRun = false;
            startedAt = null;
        }
        return false;
    }

    void groupAdded(@Nullable PodGroupPhase phase, Instant now) {
        lastGrewAt = now;
        enqueued = phase != null && phase != PodGroupPhase.PENDING;
        hasRun = phase == PodGroupPhase.UNKNOWN;
        fullyBound = phase == PodGroupPhase.RUNNING || hasRun;
    }

    /** The start is kept: the pods run on, so the estimate of a group that is created again still counts from it. */
    void groupDeleted() {
        enqueued = false;
        fullyBound = false;
        hasRun = false;
        lastGrewAt = Instant.MIN;
        lastBoundAt = null;
    }

    void podAdded(Instant now) {
        lastGrewAt = now;
    }

    void bindSent(Instant now) {
        lastBoundAt = now;
        podBoundAt(now);
    }

    void podBoundAt(Instant time) {
        if (startedAt == null || time.isBefore(startedAt)) {
            startedAt = time;
        }
    }

    /**
     * A bind that the kubelet rejects did not count, so a gang that needed the pod and has never run was not fully
     * bound.
     */
    void podRejected(PodInfo pod) {
        fullyBound &= hasRun || !PodStage.PLACED.contains(pod.stage) || gang.canSpare(pod);
    }
}
