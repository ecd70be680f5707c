package io.merapi.scheduler.enqueue;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Since when a gang has had too few pods, or no PodGroup. */
public final class IncompleteGangTimer implements FeatureStates.State {
    private @Nullable Instant since;

    private IncompleteGangTimer() {}

    public static IncompleteGangTimer of(Gang gang) {
        return gang.featureStates().get(IncompleteGangTimer.class, IncompleteGangTimer::new);
    }

    /** Null while the gang has all that it needs. */
    @Nullable
    Instant since() {
        return since;
    }

    /** Does nothing if the timer is running. Returns when it started. */
    Instant start(Instant now) {
        if (since == null) {
            since = now;
        }
        return since;
    }

    public void stop() {
        since = null;
    }
}
