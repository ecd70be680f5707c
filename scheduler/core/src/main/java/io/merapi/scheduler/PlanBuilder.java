package io.merapi.scheduler;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cycle.AllocateAction;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.feature.GangTimers;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.recovery.RecoverableScheduler;
import io.merapi.scheduler.status.GpuKindStatusUpdater;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.status.PendingGangExplanation;
import io.merapi.scheduler.status.PodGroupStatusUpdater;
import io.merapi.scheduler.status.PodStatusUpdater;
import io.merapi.scheduler.status.QueueStatusUpdater;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** One model, and the steps from its changes to a plan. */
final class PlanBuilder implements RecoverableScheduler {
    private final ClusterCache cache = new ClusterCache(SchedulerConfigParser.builtIn());
    private final GangTimers gangTimers = new GangTimers();
    private final QueueStatusUpdater queueStatusUpdater = new QueueStatusUpdater(cache);
    private AllocateAction allocateAction = new AllocateAction(cache);

    @Override
    public ClusterCache cache() {
        return cache;
    }

    @Override
    public void apply(List<? extends Change> changes, Instant now) {
        if (cache.apply(changes, now)) {
            allocateAction = new AllocateAction(cache);
        }
    }

    @Override
    public Plan decide(Instant now) {
        gangTimers.due(now).forEach(cache.gangs()::markDirty);
        var cycle = new CycleState(now, gangTimers);
        allocateAction.run(cycle);
        cache.claims()
                .takeUndoWrites()
                .forEach(write ->
                        cycle.add(new Effect.WriteClaim(write, write.object().key(), "")));
        for (Gang gang : cycle.reconciled()) {
            GangException.run(gang, () -> {
                PodGroupStatusUpdater.report(gang, cycle);
                PodStatusUpdater.report(gang, cycle);
            });
        }
        PodStatusUpdater.recordCharges(cache.charges(), cycle);
        PodStatusUpdater.reportRejections(cache.rejections(), cycle);
        queueStatusUpdater.report(cycle);
        GpuKindStatusUpdater.report(cache.gpuKinds(), cycle);
        Optional<Instant> wakeAt = Stream.of(
                        gangTimers.next(),
                        cycle.wakeAt(),
                        queueStatusUpdater.next().orElse(null))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder());
        return new Plan(cycle.effects(), wakeAt.orElse(null));
    }

    MetricsSnapshot metrics() {
        return MetricsSnapshot.of(cache, allocateAction.shares());
    }

    Optional<PendingGangExplanation> explain(String namespace, String group) {
        return cache.gangs().all().stream()
                .filter(gang ->
                        gang.namespace().equals(namespace) && gang.name().equals(group))
                .findFirst()
                .flatMap(allocateAction::inquire);
    }
}
