package io.merapi.cli.simulate;

import java.time.Instant;
import java.util.Optional;

/** One of the programs that work on a cluster. */
interface Actor {
    void saw(Store.Event event);

    /** Does what is due at the store's time. */
    void act();

    /** When it has something to do, if nothing happens before. */
    Optional<Instant> wakeAt();
}
