package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.watch.WatchSpec;
import io.merapi.client.write.Writer;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.wiring.ControllerEnvironment;
import io.merapi.controller.wiring.ControllerSettings;
import io.merapi.controller.wiring.ControllerWiring;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.TaskScheduler;
import io.merapi.controller.wiring.write.WriteSink;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.Executor;

/** The controller's own listeners, planners and write lanes, with {@link Informer}s in place of the Operator SDK. */
final class ControllerReplica extends Replica implements TaskScheduler {

    private static final Duration SWEEP = Duration.ofSeconds(10);

    private final Informer<Job> jobs = new Informer<>(this, Job.class);
    private final Informer<Queue> queues = new Informer<>(this, Queue.class);
    private final ControllerWiring wiring;

    ControllerReplica(SimulatedCluster cluster) {
        super(cluster, Actor.CONTROLLER);
        var caches = new PrimaryCache.Factory() {
            @Override
            @SuppressWarnings("unchecked")
            public <P extends HasMetadata> PrimaryCache<P> of(Class<P> kind) {
                return (PrimaryCache<P>)
                        (kind == Job.class
                                ? jobs
                                : kind == Queue.class ? queues : new Informer<>(ControllerReplica.this, kind));
            }
        };
        wiring = new ControllerWiring(
                new ControllerSettings(Set.of(Keys.SCHEDULER_NAME), true, "", ""),
                new ControllerEnvironment(
                        WriteSink.of(new Writer(this, this::mandate)),
                        this::leads,
                        this,
                        caches,
                        _ -> {},
                        ControllerObserver.NONE,
                        () -> new SshKeyPair("private", "public")));
        // The simulated cluster has no workloads, whose watches come last.
        wiring.watches().stream()
                .takeWhile(watch -> watch.kind() != ReplicaSet.class)
                .forEach(this::subscribeTo);
    }

    private <T> void subscribeTo(WatchSpec<T> watch) {
        subscribe(watch.kind(), adapt(watch.objectType(), watch.listener()));
    }

    @Override
    void begin() {
        wiring.start();
        jobs.start(wiring.jobs()::reconcile, wiring.jobs()::onDeleted);
        queues.start(wiring.queues()::reconcile, wiring.queues()::onDeleted);
        after(SWEEP, this::sweep);
    }

    private void sweep() {
        if (wiring.sweep(now())) {
            reconnect();
        }
        after(SWEEP, this::sweep);
    }

    @Override
    public Instant now() {
        return world.clock().instant();
    }

    @Override
    public Executor slow() {
        return task -> after(Duration.ofMillis(100), task);
    }

    @Override
    public void logFailure(String message, Throwable cause) {
        throw new AssertionError(message, cause);
    }
}
