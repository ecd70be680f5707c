package io.merapi.inmemory.clock;

import java.time.Instant;

/** The tasks of one instant keep scheduling more tasks for that instant, so virtual time can never advance. */
public final class LivelockException extends IllegalStateException {
    LivelockException(Instant at) {
        super("the cluster does not come to rest at " + at);
    }
}
