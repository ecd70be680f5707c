package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.preemption.PendingPreemption;
import io.merapi.scheduler.preemption.PreemptionBackoff;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the scheduler has concluded about a gang. After a restart it follows again from the group's phase and its pods. */
public final class Progress {
    /** It has left Pending, and never goes back: its owner may already be creating pods. */
    public boolean admitted;

    /** Its minimum was bound, and not all of that has gone since. */
    public boolean whole;

    /** The same, but its minimum was also started. */
    public boolean hasRun;

    /** Since when it has been partly bound without having been whole. */
    public @Nullable Instant strandedSince;

    /** How often it has been released since it was last whole, and until when it rests for that. */
    public int releases;

    public Instant restUntil = Instant.MIN;

    /** When it last gained a pod or its group. What it lacks soon after is probably on the way. */
    public Instant grewAt = Instant.MIN;

    /** Since when it has had too few pods, or no group. */
    public @Nullable Instant lackingSince;

    /** How often a pod has differed from the forecast. */
    public int surprises;

    /** How often its kinds of GPU have been chosen anew since a pod of it was bound, and until when they stay as they are. */
    public int gpuSwitches;

    public Instant gpusRestUntil = Instant.MIN;

    /** It has lost room that it had won, and goes before others once. */
    public boolean owedTurn;

    /** When a pod of it was last bound. */
    public @Nullable Instant lastBoundAt;

    /** Why its unplaced pods wait. */
    public @Nullable WaitReason wait;

    /** What its pods were last told. */
    public @Nullable WaitReason toldPods;

    /** When the first of its present pods was bound. */
    public @Nullable Instant startedAt;

    /** Outlasts the seats if those are lost, so that the gang goes first to win them again. */
    public @Nullable PendingPreemption takeover;

    public final PreemptionBackoff evictionBackoff = new PreemptionBackoff();

    /** Outlasts the reservation in the same way, and stays while that is suspended. */
    public @Nullable HoldAnnotation reserving;

    /** When it last lost its minimum. Before that, it has waited since its creation. */
    public @Nullable Instant waitingSince;

    public boolean wasRunning;

    /** It has been lent reserved room, and so may be evicted if it overruns. */
    public @Nullable HoldAnnotation loan;

    /** What has been written for the volumes and devices of its seated pods. */
    public Set<ClaimWrite> claimWrites = Set.of();

    /** The gangs that took its room, and those that took theirs. It reclaims from none of them while the layout is the same. */
    public Set<String> displacedBy = Set.of();

    public long displacedInLayout;

    /** The nodes that it was moved off for their load. */
    public Set<String> movedOff = Set.of();

    /** When it is expected to start, going by the estimates of others. */
    public @Nullable Instant expectedStart;

    /** What else its group is told of the wait. Its pods are spared these, which change more often. */
    public String remark = "";

    /** Whether it has a reservation, or is about to have it again. */
    public boolean isReserving() {
        return reserving != null && !reserving.suspended();
    }

    public @Nullable HoldAnnotation holdNote() {
        return takeover != null ? takeover.note() : reserving != null ? reserving : loan;
    }

    public Set<String> displacers(long layout) {
        return displacedInLayout == layout ? displacedBy : Set.of();
    }
}
