package io.merapi.scheduler.prebind;

/** What one pod has of a ledger. */
public interface ClaimUsage {
    /** Gives it back. Called once. */
    void release();
}
