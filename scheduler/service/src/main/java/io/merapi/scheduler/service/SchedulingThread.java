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
final class SchedulingThread {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulingThread.class);
    private static final Duration GAUGE_UPDATE_PERIOD = Duration.ofSeconds(1);

    interface StartCondition {
        void await() throws InterruptedException;
    }

    private final Scheduler scheduler = new Scheduler();
    private final ChangeQueue changeQueue;
    private final StartCondition startCondition;
    private final SchedulerWiring wiring;
    private final PrometheusMetrics prometheusMetrics;
    private final Thread thread;
    /** Time that never jumps, so that a step of the wall clock cannot end a hold or release a gang. */
    private final Instant started = Instant.now();

    private final long startedNanos = System.nanoTime();
    private volatile boolean scheduling;

    SchedulingThread(SchedulerWiring wiring, StartCondition startCondition, Consumer<Throwable> onFailure) {
        this.changeQueue = wiring.inbox();
        this.startCondition = startCondition;
        this.wiring = wiring;
        this.prometheusMetrics = wiring.metrics();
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

    boolean isScheduling() {
        return scheduling;
    }

    private void run() {
        try {
            startCondition.await();
            changeQueue.open();
            LOG.info("The whole cluster is known; scheduling");
            Instant wakeAt = now();
            Instant overviewAt = null;
            while (!Thread.interrupted()) {
                Instant next = Stream.of(wakeAt, overviewAt)
                        .filter(Objects::nonNull)
                        .min(Comparator.naturalOrder())
                        .orElse(null);
                List<Change> changes = changeQueue.take(next == null ? null : Duration.between(now(), next));
                if (!changes.isEmpty() || isDue(wakeAt)) {
                    wakeAt = decide(changes);
                    overviewAt = requireNonNullElse(overviewAt, now().plus(GAUGE_UPDATE_PERIOD));
                    scheduling = true;
                }
                if (isDue(overviewAt)) {
                    publishOverview();
                    overviewAt = null;
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped deciding");
        } finally {
            scheduling = false;
        }
    }

    private @Nullable Instant decide(List<Change> changes) {
        Instant now = now();
        Plan plan = scheduler.decide(changes, now);
        prometheusMetrics.decided(Duration.between(now, now()));
        wiring.carryOut(plan.effects());
        return plan.wakeAt();
    }

    /** It only reads the model, so a failure costs no more than these figures. */
    private void publishOverview() {
        try {
            prometheusMetrics.publish(scheduler.metrics());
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
