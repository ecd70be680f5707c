package io.merapi.scheduler.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.ApiServer;
import io.merapi.client.FatalErrors;
import io.merapi.client.Lane;
import io.merapi.client.Leadership;
import io.merapi.client.Writer;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts the parts together, and starts and stops them. */
@Readiness
@Singleton
public final class SchedulerService implements HealthCheck {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulerService.class);
    private static final String NAME = "merapi-scheduler";
    private static final Duration LAST_BINDS = Duration.ofSeconds(18);

    private final ApiServer server;
    private final Leadership leadership;
    private final Writer writer;
    private final Watches watches;
    private final DefaultQueues defaultQueues;
    private final Optional<ConfigFile> configFile;
    private final LoadPoller loads;
    private final DecisionLoop loop;
    private volatile boolean standingBy;

    SchedulerService(
            Vertx vertx,
            MeterRegistry registry,
            @ConfigProperty(name = "merapi.scheduler-name") Set<String> schedulerNames,
            @ConfigProperty(name = "merapi.scheduler-conf") Optional<String> schedulerConf,
            @ConfigProperty(name = "merapi.namespace") String namespace,
            @ConfigProperty(name = "merapi.lease-duration") Duration leaseDuration,
            @ConfigProperty(name = "merapi.replica") Optional<String> replica) {
        Config cluster = Config.autoConfigure(null);
        server = new ApiServer(vertx, cluster, NAME);
        leadership = new Leadership(
                new ApiServer(vertx, cluster, NAME),
                new Leadership.Settings(namespace, NAME, leaseDuration, replica),
                () -> Quarkus.asyncExit(1));
        writer = new Writer(server, leadership);
        registry.gauge("merapi_leader", leadership, own -> own.remaining().isZero() ? 0 : 1);
        var exchange = new Exchange(writer, schedulerNames, InstantSource.system(), registry);
        Inbox inbox = exchange.inbox();
        Metrics metrics = exchange.metrics();
        metrics.observe(writer);
        watches = new Watches(server, exchange);
        defaultQueues = new DefaultQueues(server, vertx);
        loads = new LoadPoller(vertx, server, measured -> inbox.add(new Change.LoadsMeasured(measured)));
        configFile = schedulerConf.map(path -> new ConfigFile(
                Path.of(path),
                change -> {
                    inbox.add(change);
                    if (change instanceof Change.Configured(SchedulerConfig config)) {
                        loads.configure(config.loads());
                    }
                },
                metrics::configAccepted));
        loop = new DecisionLoop(exchange, this::awaitTurn, failure -> {
            // The core recovers from its own exceptions, so this is an Error, such as a lack of memory, or a fault
            // around the core.
            LOG.error("The scheduler cannot go on, and exits", failure);
            Quarkus.asyncExit(1);
        });
    }

    void start(@Observes StartupEvent event) {
        FatalErrors.install();
        configFile.ifPresentOrElse(ConfigFile::start, () -> LOG.info("Using the built-in configuration"));
        loop.start();
    }

    private void awaitTurn() throws InterruptedException {
        leadership.stand();
        watches.start();
        watches.awaitFirstLists();
        standingBy = !leadership.hasLed();
        leadership.awaitLead(server);
        defaultQueues.create();
        loads.start();
    }

    /** Binds that are decided are still sent, so that a shutdown leaves no gang half bound. */
    void stop(@Observes ShutdownEvent event) throws InterruptedException {
        loop.stop();
        configFile.ifPresent(ConfigFile::stop);
        loads.close();
        watches.stop();
        writer.drain(Lane.DECISIONS, LAST_BINDS);
        leadership.resign(writer);
        server.close();
    }

    /** A first job needs its queue, so a new installation is not ready before that. */
    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("caches")
                .status(standingBy || (loop.isDeciding() && defaultQueues.exist()))
                .build();
    }
}
