package io.merapi.scheduler;

import io.merapi.scheduler.cache.CacheUpdater;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cycle.SchedulingCycle;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.GangTimers;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.preemption.PreemptionState;
import io.merapi.scheduler.preemption.ReclaimWaits;
import io.merapi.scheduler.recovery.RecoverableScheduler;
import io.merapi.scheduler.status.HoldCheckpointer;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.status.PastUseReport;
import io.merapi.scheduler.status.PendingGangExplanation;
import io.merapi.scheduler.status.StatusUpdater;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Owns one {@link ClusterCache}, and builds each plan: it applies the changes, runs the {@link SchedulingCycle}, and
 * adds the status writes.
 */
final class SchedulingCycleRunner implements RecoverableScheduler {
    private final ClusterCache cache = new ClusterCache(SchedulerConfigParser.builtIn());
    private final CacheUpdater cacheUpdater = new CacheUpdater(cache);
    private final GangTimers gangTimers = new GangTimers();
    private final StatusUpdater statusUpdater = new StatusUpdater(cache);
    private SchedulingCycle schedulingCycle = new SchedulingCycle(cache);
    private boolean started;

    @Override
    public ClusterCache cache() {
        return cache;
    }

    @Override
    public void apply(List<? extends Change> changes, Instant now) {
        if (cacheUpdater.apply(changes, now)) {
            schedulingCycle = new SchedulingCycle(cache);
        }
        cache.pods()
                .takeGangsWithRejectedPods()
                .forEach(gang -> PreemptionState.of(gang).podRejected(now));
        if (!started) {
            HoldCheckpointer.resume(cache);
            ReclaimWaits.resume(cache);
            started = true;
        }
    }

    @Override
    public Plan decide(Instant now) {
        gangTimers.due(now).forEach(cache.gangs()::markDirty);
        var cycle = new CurrentCycle(now, gangTimers);
        schedulingCycle.run(cycle);
        Instant nextClaimCheck = cache.releaseAbandonedClaims();
        cache.claims()
                .takeUndoWrites()
                .forEach(write ->
                        cycle.add(new Effect.WriteClaim(write, write.object().key(), "")));
        statusUpdater.report(cycle, schedulingCycle.framework());
        Optional<Instant> wakeAt = Stream.of(
                        gangTimers.next(),
                        cycle.wakeAt(),
                        nextClaimCheck,
                        statusUpdater.nextWrite().orElse(null))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
        return new Plan(cycle.effects(), wakeAt.orElse(null));
    }

    MetricsSnapshot metrics() {
        return schedulingCycle.metrics();
    }

    Optional<PastUseReport> pastUse() {
        return schedulingCycle.pastUse();
    }

    Optional<PendingGangExplanation> explain(String namespace, String group) {
        return cache.gangs().all().stream()
                .filter(gang ->
                        gang.namespace().equals(namespace) && gang.name().equals(group))
                .findFirst()
                .flatMap(schedulingCycle::explain);
    }
}
