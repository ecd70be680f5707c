package io.merapi.scheduler.recovery;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.List;

/**
 * The scheduler's cache and cycle, as {@link FailureRecovery} runs and replaces them. After a call has thrown, only the
 * facts of the pods and PodGroups in its cache are read again.
 */
public interface RecoverableScheduler {
    ClusterCache cache();

    void apply(List<? extends Change> changes, Instant now);

    Plan decide(Instant now);
}
