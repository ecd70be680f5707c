package io.merapi.scheduler.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.leaderelection.LeaderElector;
import io.merapi.client.runtime.FatalErrorHandler;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.service.nodeload.NodeLoadPoller;
import io.merapi.scheduler.wiring.SchedulerWiring;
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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The scheduler process. It connects {@link SchedulerWiring} to the API server, runs it while this replica leads, and
 * reports readiness.
 */
@Readiness
@Singleton
public final class SchedulerService implements HealthCheck {
    private static final Logger LOG = LoggerFactory.getLogger(SchedulerService.class);
    private static final String NAME = "merapi-scheduler";
    private static final Duration SHUTDOWN_DRAIN_TIMEOUT = Duration.ofSeconds(18);

    private final ApiServerClient server;
    private final LeaderElector leaderElector;
    private final Writer writer;
    private final SchedulerWiring wiring;
    private final List<Watch<?>> watches = new CopyOnWriteArrayList<>();
    private final DefaultQueueCreator defaultQueueCreator;
    private final Optional<ConfigFileWatcher> configFile;
    private final VgpuConfigMapWatcher vgpuConfigMap;
    private final NodeLoadPoller loadPoller;
    private final SchedulingThread schedulingThread;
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
        server = new ApiServerClient(vertx, cluster, NAME);
        leaderElector = new LeaderElector(
                new ApiServerClient(vertx, cluster, NAME),
                new LeaderElector.LeaseSettings(namespace, NAME, leaseDuration, replica),
                () -> Quarkus.asyncExit(1));
        writer = new Writer(server, leaderElector);
        registry.gauge("merapi_leader", leaderElector, own -> own.remaining().isZero() ? 0 : 1);
        var metrics = new PrometheusMetrics(registry);
        metrics.observe(writer);
        wiring = new SchedulerWiring(writer, schedulerNames, InstantSource.system(), metrics);
        defaultQueueCreator = new DefaultQueueCreator(server, vertx);
        loadPoller =
                new NodeLoadPoller(vertx, server, measured -> wiring.submit(new Change.NodeLoadsMeasured(measured)));
        vgpuConfigMap = new VgpuConfigMapWatcher(server, wiring::submit);
        configFile = schedulerConf.map(path -> new ConfigFileWatcher(
                Path.of(path),
                change -> {
                    if (change instanceof Change.ConfigLoaded(SchedulerConfig config)) {
                        vgpuConfigMap.configure(config);
                        loadPoller.configure(config.loadSource());
                    }
                },
                metrics::configAccepted));
        schedulingThread = new SchedulingThread(wiring, metrics, this::awaitLeadershipAndCaches, failure -> {
            // The core recovers from its own exceptions, so this is an Error, such as OutOfMemoryError, or a bug
            // outside the core.
            LOG.error("The scheduler cannot go on, and exits", failure);
            Quarkus.asyncExit(1);
        });
    }

    void start(@Observes StartupEvent event) {
        FatalErrorHandler.install();
        configFile.ifPresentOrElse(ConfigFileWatcher::start, () -> LOG.info("Using the built-in configuration"));
        schedulingThread.start();
    }

    private void awaitLeadershipAndCaches() throws InterruptedException {
        leaderElector.startElection();
        vgpuConfigMap.start();
        wiring.watches().forEach(spec -> watches.add(Watch.start(server, spec)));
        // A cycle before every first list is complete would take a node or pod that is not listed yet for one that does
        // not exist.
        for (Watch<?> watch : watches) {
            watch.awaitSynced();
        }
        vgpuConfigMap.awaitFirstList();
        standingBy = !leaderElector.hasLed();
        leaderElector.awaitLeadership(server);
        defaultQueueCreator.create();
        loadPoller.start();
    }

    /** Waits up to 18 s for the binds that are already decided, so that a shutdown leaves no gang half bound. */
    void stop(@Observes ShutdownEvent event) throws InterruptedException {
        schedulingThread.stop();
        configFile.ifPresent(ConfigFileWatcher::stop);
        vgpuConfigMap.close();
        loadPoller.close();
        watches.forEach(Watch::close);
        writer.drain(Lane.DECISIONS, SHUTDOWN_DRAIN_TIMEOUT);
        leaderElector.resign(writer);
        server.close();
    }

    /**
     * A standby is ready once its watches have synced. A leader also waits for the default queues, which the first job
     * needs.
     */
    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("caches")
                .status(standingBy || (schedulingThread.isScheduling() && defaultQueueCreator.queuesExist()))
                .build();
    }
}
