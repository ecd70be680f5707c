package io.merapi.scheduler.prebind;

/** One pod's use of volumes or devices, as counted in a {@link ClaimLedger}. */
public interface ClaimUsage {
    /** Stops counting it. Call it exactly once. */
    void release();
}
