package io.merapi.controller.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.leaderelection.LeaderElector;
import io.merapi.client.runtime.FatalErrorHandler;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Writer;
import io.merapi.controller.service.operator.InformerClientFactory;
import io.merapi.controller.service.operator.PrimaryEventSources;
import io.merapi.controller.service.runtime.ControllerMetrics;
import io.merapi.controller.service.runtime.ExecutorControllerClock;
import io.merapi.controller.service.runtime.RunningWatches;
import io.merapi.controller.service.runtime.SshKeyGenerator;
import io.merapi.controller.wiring.ControllerEnvironment;
import io.merapi.controller.wiring.ControllerSettings;
import io.merapi.controller.wiring.ControllerWiring;
import io.merapi.controller.wiring.write.WriteSink;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Liveness;
import org.eclipse.microprofile.health.Readiness;

/** Builds the service from its configuration, and connects it to Quarkus's startup, shutdown and health checks. */
@Singleton
class ControllerApplication {
    private static final String NAME = "merapi-controller";

    private final ApiServerClient server;
    private final LeaderElector leaderElector;
    private final Writer writer;
    private final ExecutorControllerClock tasks = new ExecutorControllerClock();
    private final ControllerMainLoop mainLoop;
    private final Thread mainThread;

    ControllerApplication(
            Vertx vertx,
            MeterRegistry registry,
            @ConfigProperty(name = "merapi.scheduler-name") Set<String> schedulerNames,
            @ConfigProperty(name = "merapi.inherit-owner-annotations") boolean inheritOwnerAnnotations,
            @ConfigProperty(name = "merapi.namespace") String namespace,
            @ConfigProperty(name = "merapi.controller-configmap") String configMap,
            @ConfigProperty(name = "merapi.lease-duration") Duration leaseDuration,
            @ConfigProperty(name = "merapi.replica") Optional<String> replica) {
        Config config = Config.autoConfigure(null);
        this.server = new ApiServerClient(vertx, config, NAME);
        // The lease has a connection of its own, so that a burst of writes cannot delay its renewal.
        this.leaderElector = new LeaderElector(
                new ApiServerClient(vertx, config, NAME),
                new LeaderElector.LeaseSettings(namespace, NAME, leaseDuration, replica),
                () -> Quarkus.asyncExit(1));
        this.writer = new Writer(server, leaderElector);
        registry.gauge(
                "merapi_leader", leaderElector, elector -> elector.remaining().isZero() ? 0 : 1);

        var watches = new RunningWatches(server);
        var events = new PrimaryEventSources();
        var wiring = new ControllerWiring(
                new ControllerSettings(schedulerNames, inheritOwnerAnnotations, namespace, configMap),
                new ControllerEnvironment(
                        WriteSink.of(writer),
                        leaderElector::hasLed,
                        tasks,
                        events,
                        watches::start,
                        new ControllerMetrics(registry),
                        SshKeyGenerator::generate));
        this.mainLoop = new ControllerMainLoop(
                leaderElector,
                server,
                watches,
                new Reconcilers(wiring, events, new InformerClientFactory(vertx, config)));
        this.mainThread =
                Thread.ofPlatform().daemon().name("controller-supervisor").unstarted(mainLoop);
    }

    void start(@Observes StartupEvent event) {
        FatalErrorHandler.install();
        mainThread.start();
    }

    void stop(@Observes ShutdownEvent event) throws InterruptedException {
        mainThread.interrupt();
        mainThread.join(Duration.ofSeconds(3));
        // A queued status write may be the only record of the result of a pod that has been deleted.
        writer.drain(Lane.STATUS, Duration.ofSeconds(2));
        tasks.close();
        leaderElector.resign(writer);
        server.close();
    }

    @Produces
    @Readiness
    @Singleton
    HealthCheck caches() {
        return () ->
                HealthCheckResponse.named("caches").status(mainLoop.ready()).build();
    }

    @Produces
    @Liveness
    @Singleton
    HealthCheck watchdog() {
        return () -> HealthCheckResponse.named("watchdog")
                .status(mainThread.getState() != Thread.State.TERMINATED && !mainLoop.hasFailed())
                .build();
    }
}
