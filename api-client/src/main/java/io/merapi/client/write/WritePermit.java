package io.merapi.client.write;

import java.time.Duration;

/** The right to write. */
public interface WritePermit {
    /** How long a write that is sent now may take. Zero if none may be sent. */
    Duration remaining();

    /**
     * Whether the API server seems to be down. Writes then wait in their lanes. Were they sent, each failure would lengthen their
     * owners' back-offs, and work would resume long after the server did.
     */
    default boolean isSuspended() {
        return false;
    }
}
