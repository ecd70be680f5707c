package io.merapi.scheduler.service;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.wiring.SchedulerWiring;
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

/**
 * The one thread that runs scheduling cycles, and so owns the cache. It sleeps until a change arrives or the last
 * plan's {@code wakeAt} comes.
 */
final class SchedulingThread {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulingThread.class);
    private static final Duration GAUGE_UPDATE_PERIOD = Duration.ofSeconds(1);

    /** Usage grows while nothing changes, so its counters need a timer. This is below the usual interval of scrapes. */
    private static final Duration COUNTER_UPDATE_PERIOD = Duration.ofSeconds(5);

    /** Blocks until scheduling may begin. */
    interface StartCondition {
        void await() throws InterruptedException;
    }

    private final StartCondition startCondition;
    private final SchedulerWiring wiring;
    private final PrometheusMetrics metrics;
    private final Thread thread;
    /**
     * With {@link #startedNanos}, this gives a time that never jumps, so that setting the wall clock cannot end a hold
     * or release a gang.
     */
    private final Instant started = Instant.now();

    private final long startedNanos = System.nanoTime();
    private volatile boolean scheduling;

    SchedulingThread(
            SchedulerWiring wiring,
            PrometheusMetrics metrics,
            StartCondition startCondition,
            Consumer<Throwable> onFailure) {

        this.startCondition = startCondition;
        this.wiring = wiring;
        this.metrics = metrics;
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
            wiring.startLeading();
            LOG.info("The whole cluster is known; scheduling");
            wiring.dispatch(wiring.decide(wiring.takeChanges(), now()));
            scheduling = true;
            Instant gaugesDueAt = now().plus(GAUGE_UPDATE_PERIOD);
            Instant countersDueAt = gaugesDueAt;
            while (!Thread.interrupted()) {
                List<Change> changes = wiring.awaitChanges(timeUntilFirstOf(
                        wiring.wakeAt(),
                        gaugesDueAt,
                        countersDueAt,
                        wiring.scheduler().usageDueAt()));
                if (wiring.step(changes, now()) && gaugesDueAt == null) {
                    gaugesDueAt = now().plus(GAUGE_UPDATE_PERIOD);
                }
                if (gaugesDueAt != null && !gaugesDueAt.isAfter(now())) {
                    updateGauges();
                    gaugesDueAt = null;
                }
                wiring.recordUsage(now());
                if (!countersDueAt.isAfter(now())) {
                    updateCounters();
                    countersDueAt = now().plus(COUNTER_UPDATE_PERIOD);
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped deciding");
        } finally {
            scheduling = false;
        }
    }

    private @Nullable Duration timeUntilFirstOf(@Nullable Instant... times) {
        return Stream.of(times)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .map(first -> Duration.between(now(), first))
                .orElse(null);
    }

    private void updateCounters() {
        try {
            metrics.publishUsage(wiring.scheduler().usageCounters(now()));
        } catch (RuntimeException e) {
            LOG.error("The counters of usage could not be updated", e);
        }
    }

    /** This only reads the cache, so scheduling can go on after a failure. */
    private void updateGauges() {
        try {
            metrics.publish(wiring.scheduler().metrics());
        } catch (RuntimeException e) {
            LOG.error("The metrics of queues and jobs could not be updated", e);
        }
    }

    private Instant now() {
        return started.plusNanos(System.nanoTime() - startedNanos);
    }
}
