package io.merapi.scheduler.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What the scheduler has concluded about a gang. After a restart it follows again from the group's phase and its pods. */
public final class Progress {
    /** It has left Pending, and never goes back: its owner may already be creating pods. */
    public boolean admitted;

    /** Its minimum was bound, and not all of that has gone since. */
    public boolean whole;

    /** Since when it has been partly bound without having been whole. */
    public @Nullable Instant strandedSince;

    /** How often it has been released since it was last whole, and until when it rests for that. */
    public int releases;

    public Instant restUntil = Instant.MIN;

    /** When it last gained a pod or its group. What it lacks soon after is probably on the way. */
    public Instant grewAt = Instant.MIN;

    /** Since when it has had too few pods, or no group. */
    public @Nullable Instant lackingSince;

    /** Whether a pod has already differed from the forecast. */
    public boolean mispredicted;

    /** When a pod of it was last bound. */
    public @Nullable Instant lastBoundAt;

    /** Why its unplaced pods wait. */
    public @Nullable Wait wait;

    /** What its pods were last told. */
    public @Nullable Wait toldPods;
}
