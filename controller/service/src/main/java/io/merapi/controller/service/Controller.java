package io.merapi.controller.service;

import io.fabric8.kubernetes.client.Config;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.leaderelection.LeaderElector;
import io.merapi.client.runtime.FatalErrorHandler;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Writer;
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

/** Puts the service together, and ties it to the application's life and health. */
@Singleton
class Controller {
    private static final String NAME = "merapi-controller";

    private final ApiServerClient server;
    private final LeaderElector leaderElector;
    private final Writer writer;
    private final ChoreThreads chores = new ChoreThreads();
    private final Supervisor supervisor;
    private final Thread thread;

    Controller(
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
        this.leaderElector = new LeaderElector(
                new ApiServerClient(vertx, config, NAME),
                new LeaderElector.LeaseSettings(namespace, NAME, leaseDuration, replica),
                () -> Quarkus.asyncExit(1));
        this.writer = new Writer(server, leaderElector);
        var outbox = new Outbox(writer, leaderElector::hasLed, chores);
        registry.gauge("merapi_leader", leaderElector, own -> own.remaining().isZero() ? 0 : 1);

        var offspring = new Offspring();
        var makers = new JobMakers(outbox, offspring::of);
        var jobs = new Wakeups<Job>();
        var queues = new Wakeups<Queue>();
        var desks = new Desks(outbox, registry, schedulerNames, jobs, queues, makers::awaits);
        var audience = new Watches.Audience(
                desks,
                jobs,
                queues,
                makers,
                new HyperNodes(server, outbox, namespace, configMap),
                new Declarations(server, outbox, namespace, configMap));
        var operators = new Operators(
                vertx,
                config,
                new JobReconciler(desks.jobs(), jobs, offspring, makers::jobChanged),
                new QueueReconciler(desks.queues(), queues));
        this.supervisor = new Supervisor(
                leaderElector, server, new Watches(server, audience, inheritOwnerAnnotations), audience, operators);
        this.thread = Thread.ofPlatform().daemon().name("controller-supervisor").unstarted(supervisor);
    }

    void start(@Observes StartupEvent event) {
        FatalErrorHandler.install();
        thread.start();
    }

    void stop(@Observes ShutdownEvent event) throws InterruptedException {
        thread.interrupt();
        thread.join(Duration.ofSeconds(3));
        // The statuses on their way may hold the results of pods.
        writer.drain(Lane.STATUS, Duration.ofSeconds(2));
        chores.close();
        leaderElector.resign(writer);
        server.close();
    }

    @Produces
    @Readiness
    @Singleton
    HealthCheck caches() {
        return () ->
                HealthCheckResponse.named("caches").status(supervisor.ready()).build();
    }

    @Produces
    @Liveness
    @Singleton
    HealthCheck watchdog() {
        return () -> HealthCheckResponse.named("watchdog")
                .status(thread.getState() != Thread.State.TERMINATED)
                .build();
    }
}
