package io.merapi.controller.service;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.client.leaderelection.LeaderElector;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.controller.core.write.Expectations;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts the reconcilers once every watch has its first list and this process leads, and from then on acts as their watchdog. */
final class Supervisor implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final Duration ROUND = Duration.ofSeconds(1);
    /** A sweep passes over every job, so it is rarer than the look at the informers. */
    private static final int ROUNDS_PER_SWEEP = 10;

    private static final Backoff RETRY = new Backoff(Duration.ofMillis(500), Duration.ofSeconds(2));

    private final LeaderElector leaderElector;
    private final ApiServerClient server;
    private final Watches watches;
    private final Watches.Audience audience;
    private final Operators operators;
    private volatile boolean ready;

    Supervisor(
            LeaderElector leaderElector,
            ApiServerClient server,
            Watches watches,
            Watches.Audience audience,
            Operators operators) {
        this.leaderElector = leaderElector;
        this.server = server;
        this.watches = watches;
        this.audience = audience;
        this.operators = operators;
    }

    boolean ready() {
        return ready;
    }

    @Override
    public void run() {
        try (watches;
                operators) {
            leaderElector.startElection();
            watches.start();
            watches.awaitFirstLists();
            ready = !leaderElector.hasLed();
            leaderElector.awaitLeadership(server);
            audience.hyperNodes().lead();
            audience.declarations().start();
            audience.desks().start();
            try {
                supervise();
            } finally {
                // Stopped informers show no jobs, which a flow would take for the deletion of its steps.
                audience.makers().setRunning(false);
            }
        } catch (InterruptedException e) {
            LOG.debug("The controller is stopping");
        }
    }

    private void supervise() throws InterruptedException {
        startOperator();
        LOG.info("The caches are synced, and the controller is at work");
        for (long round = 1; ; round++) {
            Thread.sleep(ROUND);
            if (round % ROUNDS_PER_SWEEP == 0) {
                sweep(Instant.now());
            }
            Optional<String> stall = stall(Instant.now());
            if (stall.isPresent()) {
                LOG.warn("Starting the reconcilers afresh, because {}", stall.get());
                startOperator();
            }
        }
    }

    private void startOperator() throws InterruptedException {
        ready = false;
        audience.makers().setRunning(false);
        for (int failures = 1; !ready; failures++) {
            try {
                operators.restart();
                audience.makers().setRunning(true);
                ready = true;
            } catch (RuntimeException e) {
                if (Integer.bitCount(failures) == 1) {
                    LOG.warn("Cannot start the reconcilers, and will keep trying", e);
                }
                Thread.sleep(RETRY.after(failures));
            }
        }
    }

    private void sweep(Instant now) {
        audience.declarations().sweep(now);
        boolean makersOverdue = audience.makers().sweep(now);
        boolean desksOverdue = audience.desks().sweep(now);
        boolean hyperNodesOverdue = audience.hyperNodes().sweep(now);
        if (desksOverdue || hyperNodesOverdue || makersOverdue) {
            LOG.warn(
                    "A write was not seen back within {}, so the watches reconnect",
                    GoDurations.format(Expectations.TIMEOUT));
            watches.reconnect();
        }
    }

    private Optional<String> stall(Instant now) {
        return operators
                .failure()
                .or(() -> audience.jobs().stall(now))
                .or(() -> audience.queues().stall(now));
    }
}
