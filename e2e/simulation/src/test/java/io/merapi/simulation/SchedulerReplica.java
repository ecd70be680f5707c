package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.Transport;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.wiring.SchedulerWiring;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The scheduler's own listeners, core and write lanes, with the simulated clock in place of its deciding thread. */
final class SchedulerReplica extends Replica {

    private final PlanChecker planChecker;
    private final SchedulerWiring schedulerWiring;
    private Instant wakeAt;
    private boolean due;

    SchedulerReplica(SimulatedCluster cluster, SchedulerConfig config) {
        super(cluster, Actor.SCHEDULER);
        planChecker = new PlanChecker(cluster);
        schedulerWiring = new SchedulerWiring(
                new Writer(new Attentive(), this::mandate), Set.of(Keys.SCHEDULER_NAME), cluster.clock());
        configure(config);
        schedulerWiring.watches().stream()
                .filter(spec -> spec.optional()
                        ? spec.kind() == HyperNode.class || spec.kind() == GpuKind.class
                        : spec.kind() != Namespace.class)
                .forEach(this::follow);
    }

    /** Any reply may put a change in the inbox. */
    private final class Attentive implements Transport {
        @Override
        public CompletableFuture<Reply> send(Request request, Duration deadline) {
            return SchedulerReplica.this.send(request, deadline).whenComplete((_, _) -> stir());
        }

        @Override
        public void after(Duration delay, Runnable task) {
            SchedulerReplica.this.after(delay, task);
        }

        @Override
        public long nanoTime() {
            return SchedulerReplica.this.nanoTime();
        }
    }

    void configure(SchedulerConfig config) {
        schedulerWiring.submit(new Change.ConfigLoaded(config));
        stir();
    }

    private <T> void follow(WatchSpec<T> spec) {
        Subscription.Listener service = adapt(spec.objectType(), spec.listener());
        subscribe(spec.kind(), (object, news) -> {
            planChecker.watched(object, news);
            service.hear(object, news);
            stir();
        });
    }

    @Override
    void begin() {
        schedulerWiring.startLeading();
        stir();
    }

    private void stir() {
        if (leads() && !due) {
            due = true;
            after(world.random().millis(0, 15), () -> {
                due = false;
                decide();
            });
        }
    }

    private void decideAgain(Instant now) {
        List<Effect> effects =
                schedulerWiring.scheduler().decide(List.of(), now).effects();
        InvariantViolation.throwUnless(
                effects.isEmpty(), () -> "a decision with no new input changes something: " + effects);
    }

    private void decide() {
        Instant now = world.clock().instant();
        List<Change> changes = schedulerWiring.takeChanges();
        if (changes.isEmpty() && (wakeAt == null || wakeAt.isAfter(now))) {
            return;
        }
        Plan plan = schedulerWiring.decide(changes, now);
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.ReportFailure failure) {
                throw new AssertionError(failure.message(), failure.cause());
            }
        }
        planChecker.check(changes, plan, now);
        if (world.random().chance(0.1)) {
            decideAgain(now);
        }
        InvariantViolation.throwUnless(
                plan.wakeAt() == null || plan.wakeAt().isAfter(now) || !changes.isEmpty(),
                () -> "a decision with no new input asks for another at once");
        schedulerWiring.dispatch(plan);
        if (plan.wakeAt() != null && (!plan.wakeAt().equals(wakeAt) || !wakeAt.isAfter(now))) {
            after(Duration.between(now, plan.wakeAt()), this::decide);
        }
        wakeAt = plan.wakeAt();
    }
}
