package io.merapi.scheduler.cycle;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.enqueue.EnqueueAction;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.CycleStep;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.status.PastUseReport;
import io.merapi.scheduler.status.PastUseReporter;
import io.merapi.scheduler.status.PendingGangExplainer;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The steps of one scheduling cycle, in order. After any step has changed something the cycle begins again at the
 * first, so a step sees only what all earlier steps have left. The cycle ends when no step has anything to do.
 */
public final class SchedulingCycle {
    private final ClusterCache cache;
    private final FeatureRegistry features;
    private final GangReconciler reconciler;
    private final EnqueueAction enqueue;
    private final AllocateAction allocate;
    private final EventDispatcher dispatcher;
    private final List<CycleStep> steps = new ArrayList<>();

    public SchedulingCycle(ClusterCache cache) {
        this.cache = cache;
        this.features = new FeatureRegistry(cache);
        this.reconciler = new GangReconciler(cache, features);
        this.enqueue = new EnqueueAction(features.schedulingQueue, features.schedulability, reconciler::reconcile);
        this.allocate = new AllocateAction(cache, features, enqueue);
        this.dispatcher = new EventDispatcher(
                cache.events(),
                List.of(
                        features.userOrder,
                        features.holds,
                        features.holdLimits,
                        reconciler,
                        features.binder,
                        features.placementHints,
                        enqueue,
                        features.freedCapacity,
                        features.userLimits,
                        features.queueLimits,
                        features.minResourcesCheck,
                        features.preemption,
                        features.preemptionExecutor,
                        features.reservations));

        // Every later step reads the gangs' buckets and the queues' usage, so those are brought up to date first.
        // This step also binds the gangs whose pods all have nodes.
        steps.add(this::reconcileChangedGangs);
        // ResourceQuotas decide a gang's priority and whether it may be enqueued, so they go before placement.
        steps.add(features.priorityQuotas::update);
        steps.add(features.resourceQuotas::offerFreedQuota);
        // A suspended reservation must get the capacity that it was waiting for before other gangs take it.
        steps.add(features.reservations::resumeSuspended);
        // A reservation must not keep capacity from the queue whose turn has come.
        steps.add(features.reservations::endIfTurnIsOver);
        // Places gangs in queue and job order. One that does not fit preempts or reclaims at its turn.
        steps.add(this::allocateAfterRequeueing);
        // Only a gang that could not be placed needs a reservation, and only then is there reserved capacity to
        // backfill.
        steps.add(cycle ->
                features.reservations.starving().reserveNext(cycle, gang -> enqueue.enqueueStarving(gang, cycle)));
        steps.add(this::backfill);
        // What a hold keeps idle is known only when backfill has used all that it can.
        steps.add(features.holdLimits::endCostlyHolds);
        // Gangs that must wait are enqueued last, so that their minResources never keep out one that could start.
        steps.add(enqueue);
        // These evict pods for the sake of their nodes. They are rare, and must not delay a bind.
        steps.add(features.overbookingRepair::repair);
        steps.add(features.shuffle::run);
        steps.add(features.nodeReservations);
        // An estimate is worth its cost only when nothing else will change.
        steps.add(features.startTimes::update);
        steps.add(features.pastUseMessages::update);
    }

    public void run(CurrentCycle cycle) {
        List<String> namespaces = cache.takeChangedQuotas();
        features.resourceQuotas.quotasChanged(namespaces);
        features.priorityQuotas.quotasChanged(namespaces);
        for (int next = 0; next < steps.size(); ) {
            next = steps.get(next).run(cycle) ? 0 : next + 1;
        }
        dispatcher.cycleEnded(cycle);
        QueueStandings standings = features.framework.queueStandings();
        if (standings != null
                && !features.framework.preemptionRules().reclaimPlugins().isEmpty()) {
            standings.waits().update();
        }
    }

    private boolean reconcileChangedGangs(CurrentCycle cycle) {
        dispatcher.dispatch(cycle);
        List<Gang> changed = cache.gangs().takeDirty();
        changed.forEach(gang -> GangException.run(gang, () -> reconciler.reconcile(gang, cycle)));
        return !changed.isEmpty();
    }

    private boolean allocateAfterRequeueing(CurrentCycle cycle) {
        dispatcher.requeue(cycle);
        return allocate.run(cycle);
    }

    private boolean backfill(CurrentCycle cycle) {
        Gang placed = features.backfill.run(cycle);
        if (placed != null) {
            enqueue.enqueue(placed, cycle);
        }
        return placed != null;
    }

    public Framework framework() {
        return features.framework;
    }

    public MetricsSnapshot metrics() {
        return MetricsSnapshot.of(cache, allocate.shares());
    }

    /** Empty without the fairshare plugin. */
    public Optional<PastUseReport> pastUse() {
        return cache.config()
                .pastUse()
                .map(settings -> new PastUseReporter(cache, settings, features.schedulingQueue).all());
    }

    /** Empty unless the gang is in the scheduling queue. */
    public Optional<PendingGangExplanation> explain(Gang gang) {
        var explainer = new PendingGangExplainer(
                cache,
                features.framework,
                features.placer,
                features.schedulingQueue,
                features.userOrder,
                features.holds);
        return Optional.ofNullable(features.schedulingQueue.bucketOf(gang))
                .map(bucket -> explainer.explain(gang, bucket));
    }
}
