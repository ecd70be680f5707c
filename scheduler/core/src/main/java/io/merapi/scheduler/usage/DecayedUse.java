package io.merapi.scheduler.usage;

import io.merapi.api.usage.HalfLife;
import java.time.Instant;

/**
 * The past use of a queue, or of a user within a queue. It is immutable, and right for as long as {@link
 * UsageHistory#version} stays the same. A resource is a position in the ResourceIndex, or {@link #CPU_WITHOUT_GPUS}.
 */
public final class DecayedUse {
    /** Stands for the millicores that pods have on nodes without GPUs. */
    public static final int CPU_WITHOUT_GPUS = -1;

    private final UsageTable.Row past;
    private final RunningUse.Row running;
    private final HalfLife halfLife;

    DecayedUse(UsageTable.Row past, RunningUse.Row running, HalfLife halfLife) {
        this.past = past;
        this.running = running;
        this.halfLife = halfLife;
    }

    /**
     * The decayed use at that time, in the units of a ResourceVector multiplied by seconds. For a time in the future,
     * the pods that run now are taken to go on.
     */
    public double at(int resource, Instant time) {
        return past.amounts().get(resource) * halfLife.remaining(past.asOf(), time)
                + rate(resource) * halfLife.weightedSeconds(running.since(), time);
    }

    /** What its pods use now. A pod counts once the watch has shown it bound. */
    public long rate(int resource) {
        return running.rate().get(resource);
    }
}
