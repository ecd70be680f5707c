package io.merapi.scheduler.gpu;

import io.merapi.api.Backoff;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import java.time.Duration;
import java.time.Instant;

/**
 * Slows down a gang that keeps being given other kinds of GPU without getting bound. Each switch may cost a set of new
 * pods.
 */
public final class GpuSwitchBackoff implements FeatureStates.State {
    private static final int SWITCHES_WITHOUT_BACKOFF = 3;
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    /** Another owner's pods pass through admission, which may never give them the kind that the scheduler expects. */
    private static final Backoff OUTSIDE_VCJOBS = new Backoff(Duration.ofSeconds(5), Duration.ofHours(1));

    private int switches;
    private Instant until = Instant.MIN;

    private GpuSwitchBackoff() {}

    public static GpuSwitchBackoff of(Gang gang) {
        return gang.featureStates().get(GpuSwitchBackoff.class, GpuSwitchBackoff::new);
    }

    /** The gang keeps its kinds until this time. */
    Instant until() {
        return until;
    }

    void switched(Gang gang, Instant now) {
        if (++switches > SWITCHES_WITHOUT_BACKOFF) {
            until = now.plus((gang.expectedPods().isVcjob() ? BACKOFF : OUTSIDE_VCJOBS)
                    .after(switches - SWITCHES_WITHOUT_BACKOFF));
        }
    }

    public void podBound() {
        switches = 0;
    }
}
