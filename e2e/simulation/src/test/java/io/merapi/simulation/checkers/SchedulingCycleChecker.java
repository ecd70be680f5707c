package io.merapi.simulation.checkers;

import io.merapi.api.Keys;
import io.merapi.inmemory.replica.SchedulerObserver;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Checks each cycle of one scheduler replica: it must not throw, its plan must keep the promises, and a second cycle
 * must have nothing to add.
 */
public final class SchedulingCycleChecker implements SchedulerObserver {
    /** The share of cycles that are repeated with no input. */
    private static final double REPEATED_SHARE = 0.1;

    private final SimulationRandom random;
    private final BindAndEvictionChecker checker;
    private SchedulerReplica replica;

    private SchedulingCycleChecker(SimulatedCluster cluster) {
        this.random = cluster.random();
        this.checker = new BindAndEvictionChecker(cluster);
    }

    public static SchedulerReplica newCheckedScheduler(SimulatedCluster cluster, SchedulerConfig config) {
        var checker = new SchedulingCycleChecker(cluster);
        checker.replica = cluster.inMemory().newScheduler(Set.of(Keys.SCHEDULER_NAME), config, checker);
        checker.replica.startRecordingUsage();
        return checker.replica;
    }

    @Override
    public void watched(StoredObject object, boolean deleted) {
        checker.watched(ObjectView.of(object), deleted);
    }

    @Override
    public void planned(List<Change> changes, Plan plan, Instant now) {
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.ReportFailure failure) {
                throw new AssertionError(failure.message(), failure.cause());
            }
        }
        checker.check(changes, plan, now);
        if (random.chance(REPEATED_SHARE)) {
            List<Effect> effects = replica.core().decide(List.of(), now).effects();
            InvariantViolation.throwUnless(
                    effects.isEmpty(), () -> "a decision with no new input changes something: " + effects);
        }
        InvariantViolation.throwUnless(
                plan.wakeAt() == null || plan.wakeAt().isAfter(now) || !changes.isEmpty(),
                () -> "a decision with no new input asks for another at once");
    }
}
