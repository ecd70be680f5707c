package io.merapi.scheduler;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.plan.UsageWrite;
import io.merapi.scheduler.recovery.FailureRecovery;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.status.PastUseReport;
import io.merapi.scheduler.status.PendingGangExplanation;
import io.merapi.scheduler.status.UsageSnapshot;
import io.merapi.scheduler.usage.UsageCounters;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler, without I/O, clock or threads: the same changes at the same times give the same plans. The first call
 * must bring the whole cluster. One thread owns an instance.
 */
public final class Scheduler {
    private final FailureRecovery<SchedulingCycleRunner> failureRecovery =
            new FailureRecovery<>(SchedulingCycleRunner::new);

    /**
     * Never throws. If a gang or an object causes an exception, it is left out from then on, and the plan has an {@link
     * Effect.ReportFailure}.
     */
    public Plan decide(List<? extends Change> changes, Instant now) {
        return failureRecovery.decide(changes, now);
    }

    /**
     * When {@link #takeUsageWrites} is next due, or null if it is not. This timer is apart from a plan's, because it runs
     * for as long as any pod does, and a caller that waits for the scheduler to come to rest must not wait for it.
     */
    public @Nullable Instant usageDueAt() {
        return failureRecovery.scheduler().cache().usage().nextWriteAt();
    }

    public List<UsageWrite> takeUsageWrites(Instant now) {
        return failureRecovery.scheduler().cache().usage().takeDueWrites(now);
    }

    /** Costs a pass over the users who have pods. */
    public List<UsageCounters.Counter> usageCounters(Instant now) {
        ClusterCache cache = failureRecovery.scheduler().cache();
        return cache.usage().counters(queue -> cache.queues().named(queue) != null, now);
    }

    /** Costs a pass over all gangs, so it is for occasional use. */
    public MetricsSnapshot metrics() {
        return failureRecovery.scheduler().metrics();
    }

    /** Empty without the fairshare plugin. It costs a pass over all queues and users. */
    public Optional<PastUseReport> pastUse() {
        return failureRecovery.scheduler().pastUse();
    }

    /** Costs a pass over all nodes and pods. */
    public UsageSnapshot usage() {
        return UsageSnapshot.of(failureRecovery.scheduler().cache());
    }

    /** The cards that a pod is charged for, which may be a fraction. It is 0 for a pod without a node. */
    public double gpusOf(String podUid) {
        return failureRecovery
                .scheduler()
                .cache()
                .pods()
                .find(podUid)
                .map(PodInfo::assignment)
                .map(assignment -> (double) assignment.request().get(ResourceIndex.ANY_GPU) / ResourceIndex.ONE_GPU)
                .orElse(0.0);
    }

    /** Empty unless the group waits for its turn or for capacity. It costs a pass over the whole cluster. */
    public Optional<PendingGangExplanation> explain(String namespace, String group) {
        return failureRecovery.scheduler().explain(namespace, group);
    }
}
