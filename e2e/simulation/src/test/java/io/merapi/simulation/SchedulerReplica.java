package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.topology.HyperNode;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.client.Transport;
import io.merapi.client.WatchListener;
import io.merapi.client.Writer;
import io.merapi.scheduler.Feeds;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.claims.Feed;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.service.Exchange;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The scheduler's own listeners, core and write lanes, with the simulated clock in place of its deciding thread. */
final class SchedulerReplica extends Replica {

    private final Scheduler scheduler = new Scheduler();
    private final Witness witness;
    private final Exchange exchange;
    private Instant wakeAt;
    private boolean due;

    SchedulerReplica(World world, SchedulerConfig config) {
        super(world, Actor.SCHEDULER);
        witness = new Witness(world);
        exchange = new Exchange(
                new Writer(new Attentive(), this::mandate),
                Set.of(Keys.SCHEDULER_NAME),
                world.time(),
                new CompositeMeterRegistry());
        configure(config);
        follow(Pod.class, exchange.pods());
        follow(PodGroup.class, exchange.groups());
        Feeds.REQUIRED.forEach(this::follow);
        Feeds.OPTIONAL.stream()
                .filter(feed -> feed.kind() == HyperNode.class || feed.kind() == GpuKind.class)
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
        exchange.inbox().add(new Change.Configured(config));
        stir();
    }

    private <T extends HasMetadata> void follow(Feed<T, Change> feed) {
        follow(feed.kind(), exchange.listener(feed.changed(), feed.gone()));
    }

    private <T extends HasMetadata> void follow(Class<T> kind, WatchListener<T> listener) {
        Subscription.Listener service = adapt(kind, listener);
        subscribe(kind, (object, news) -> {
            witness.hear(object, news);
            service.hear(object, news);
            stir();
        });
    }

    @Override
    void begin() {
        exchange.inbox().open();
        stir();
    }

    private void stir() {
        if (leads() && !due) {
            due = true;
            after(world.dice().millis(0, 15), () -> {
                due = false;
                decide();
            });
        }
    }

    private void decideAgain(Instant now) {
        List<Effect> effects = scheduler.decide(List.of(), now).effects();
        Violation.unless(effects.isEmpty(), () -> "a decision with no new input changes something: " + effects);
    }

    private void decide() {
        Instant now = world.time().instant();
        List<Change> changes = exchange.inbox().takeAll();
        if (changes.isEmpty() && (wakeAt == null || wakeAt.isAfter(now))) {
            return;
        }
        Plan plan = scheduler.decide(changes, now);
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.ReportFailure failure) {
                throw new AssertionError(failure.message(), failure.cause());
            }
        }
        witness.judge(changes, plan, now);
        if (world.dice().chance(0.1)) {
            decideAgain(now);
        }
        Violation.unless(
                plan.wakeAt() == null || plan.wakeAt().isAfter(now) || !changes.isEmpty(),
                () -> "a decision with no new input asks for another at once");
        exchange.carryOut(plan.effects());
        if (plan.wakeAt() != null && (!plan.wakeAt().equals(wakeAt) || !wakeAt.isAfter(now))) {
            after(Duration.between(now, plan.wakeAt()), this::decide);
        }
        wakeAt = plan.wakeAt();
    }
}
