package io.merapi.controller.service;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.client.leaderelection.LeaderElector;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.service.operator.OptionalCrdOperator;
import io.merapi.controller.service.operator.RestartableOperator;
import io.merapi.controller.service.runtime.RunningWatches;
import io.merapi.controller.wiring.ControllerWiring;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The controller's main thread. It starts the watches, waits to become the leader, and starts the reconcilers. From
 * then on it runs the sweeps, and restarts an Operator whose informers have failed.
 */
final class ControllerMainLoop implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ControllerMainLoop.class);
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

    /** A sweep visits every job, so it runs less often than the check of the informers. */
    private static final long CHECKS_PER_SWEEP = ControllerWiring.SWEEP_INTERVAL.dividedBy(CHECK_INTERVAL);

    private static final Backoff START_RETRY = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(2));

    private final LeaderElector leaderElector;
    private final ApiServerClient server;
    private final RunningWatches watches;
    private final Reconcilers reconcilers;
    private final RestartableOperator jobsAndQueues;
    private final Thread optionalKinds;
    private volatile boolean ready;

    ControllerMainLoop(
            LeaderElector leaderElector, ApiServerClient server, RunningWatches watches, Reconcilers reconcilers) {
        this.leaderElector = leaderElector;
        this.server = server;
        this.watches = watches;
        this.reconcilers = reconcilers;
        this.jobsAndQueues = reconcilers.required();
        List<OptionalCrdOperator> optional = reconcilers.optional();
        // Starting an Operator blocks until its first list is in, and jobs must never wait for another kind.
        this.optionalKinds = Thread.ofPlatform()
                .daemon()
                .name("controller-optional-kinds")
                .unstarted(() -> superviseOptional(optional));
    }

    /** True for a standby whose watches are synced, and for a leader whose Job and Queue reconcilers run. */
    boolean ready() {
        return ready;
    }

    @Override
    public void run() {
        try (watches;
                jobsAndQueues) {
            leaderElector.startElection();
            reconcilers.backgroundWatches().forEach(watches::start);
            watches.startAndAwait(reconcilers.requiredWatches());
            ready = !leaderElector.hasLed();
            leaderElector.awaitLeadership(server);
            reconcilers.wiring().start();
            startJobsAndQueues();
            optionalKinds.start();
            LOG.info("The caches are synced, and the controller is at work");
            supervise();
        } catch (InterruptedException e) {
            LOG.debug("The controller is stopping");
        } finally {
            optionalKinds.interrupt();
        }
    }

    private void supervise() throws InterruptedException {
        for (long check = 1; ; check++) {
            Thread.sleep(CHECK_INTERVAL);
            if (check % CHECKS_PER_SWEEP == 0 && reconcilers.wiring().sweep(Instant.now())) {
                LOG.warn(
                        "A write was not seen back within {}, so the watches reconnect",
                        GoDurations.format(Expectations.TIMEOUT));
                watches.reconnectAll();
            }
            Optional<String> failure = jobsAndQueues.check(Instant.now());
            if (failure.isPresent()) {
                LOG.warn("Starting the reconcilers afresh, because {}", failure.get());
                startJobsAndQueues();
            }
        }
    }

    private void startJobsAndQueues() throws InterruptedException {
        ready = false;
        for (int failures = 1; !ready; failures++) {
            try {
                jobsAndQueues.restart();
                ready = true;
            } catch (RuntimeException e) {
                // Logs the 1st, 2nd, 4th, 8th failure and so on.
                if (Integer.bitCount(failures) == 1) {
                    LOG.warn("Cannot start the reconcilers, and will keep trying", e);
                }
                Thread.sleep(START_RETRY.after(failures));
            }
        }
    }

    private static void superviseOptional(List<OptionalCrdOperator> operators) {
        try {
            while (true) {
                operators.forEach(operator -> operator.supervise(Instant.now()));
                Thread.sleep(CHECK_INTERVAL);
            }
        } catch (InterruptedException e) {
            operators.forEach(OptionalCrdOperator::close);
        }
    }

    /** Whether the thread that supervises the optional kinds has ended. */
    boolean hasFailed() {
        return optionalKinds.getState() == Thread.State.TERMINATED;
    }
}
