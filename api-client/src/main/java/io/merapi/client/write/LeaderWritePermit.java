package io.merapi.client.write;

import java.time.Duration;

/** Tells a {@link Writer} whether it may send, which is only while this process is the leader. */
public interface LeaderWritePermit {
    /** How long a write that is sent now may take, or zero if none may be sent. */
    Duration remaining();

    /**
     * Whether the API server seems to be down. Writes then wait in their lanes. If they were sent, each failure would
     * lengthen a backoff, and work would resume long after the server had.
     */
    default boolean isSuspended() {
        return false;
    }
}
