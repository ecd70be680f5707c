package io.merapi.scheduler.recovery;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.List;

/** A model and all that decides from it. Once a call has thrown, only the facts of its pods and groups are read again. */
public interface RecoverableScheduler {
    ClusterCache cache();

    void apply(List<? extends Change> changes, Instant now);

    Plan decide(Instant now);
}
