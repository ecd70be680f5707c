package io.merapi.scheduler.service;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that owns the model. It sleeps until something changes or a plan asked to be woken. */
final class DecisionLoop {
    private static final Logger LOG = LoggerFactory.getLogger(DecisionLoop.class);
    private static final Duration OVERVIEW_SPACING = Duration.ofSeconds(1);

    interface Gate {
        void await() throws InterruptedException;
    }

    private final Scheduler scheduler = new Scheduler();
    private final Inbox inbox;
    private final Gate gate;
    private final Exchange exchange;
    private final Metrics metrics;
    private final Thread thread;
    /** Time that never jumps, so that a step of the wall clock cannot end a hold or release a gang. */
    private final Instant started = Instant.now();

    private final long startedNanos = System.nanoTime();
    private volatile boolean deciding;

    DecisionLoop(Exchange exchange, Gate gate, Consumer<Throwable> onFailure) {
        this.inbox = exchange.inbox();
        this.gate = gate;
        this.exchange = exchange;
        this.metrics = exchange.metrics();
        this.thread = Thread.ofPlatform()
                .name("decide")
                .uncaughtExceptionHandler((_, failure) -> onFailure.accept(failure))
                .unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    void stop() throws InterruptedException {
        thread.interrupt();
        thread.join();
    }

    boolean isDeciding() {
        return deciding;
    }

    private void run() {
        try {
            gate.await();
            inbox.open();
            LOG.info("The whole cluster is known; scheduling");
            Instant wakeAt = now();
            Instant overviewAt = null;
            while (!Thread.interrupted()) {
                Instant next = Stream.of(wakeAt, overviewAt)
                        .filter(Objects::nonNull)
                        .min(Comparator.naturalOrder())
                        .orElse(null);
                List<Change> changes = inbox.take(next == null ? null : Duration.between(now(), next));
                if (!changes.isEmpty() || isDue(wakeAt)) {
                    wakeAt = decide(changes);
                    overviewAt = requireNonNullElse(overviewAt, now().plus(OVERVIEW_SPACING));
                    deciding = true;
                }
                if (isDue(overviewAt)) {
                    publishOverview();
                    overviewAt = null;
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped deciding");
        } finally {
            deciding = false;
        }
    }

    private @Nullable Instant decide(List<Change> changes) {
        Instant now = now();
        Plan plan = scheduler.decide(changes, now);
        metrics.decided(Duration.between(now, now()));
        exchange.carryOut(plan.effects());
        return plan.wakeAt();
    }

    /** It only reads the model, so a failure costs no more than these figures. */
    private void publishOverview() {
        try {
            metrics.publish(scheduler.overview());
        } catch (RuntimeException e) {
            LOG.error("The metrics of queues and jobs could not be updated", e);
        }
    }

    private boolean isDue(@Nullable Instant time) {
        return time != null && !time.isAfter(now());
    }

    private Instant now() {
        return started.plusNanos(System.nanoTime() - startedNanos);
    }
}
