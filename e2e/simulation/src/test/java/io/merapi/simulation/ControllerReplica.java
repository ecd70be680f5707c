package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.write.Writer;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.service.Chores;
import io.merapi.controller.service.Desks;
import io.merapi.controller.service.Outbox;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.Executor;

/** The controller's own listeners, planners and write lanes, with {@link Informer}s in place of the Operator SDK. */
final class ControllerReplica extends Replica implements Chores {

    private static final Duration SWEEP = Duration.ofSeconds(10);

    private final Informer<Job> jobs = new Informer<>(this, Job.class);
    private final Informer<Queue> queues = new Informer<>(this, Queue.class);
    private final Desks desks;

    ControllerReplica(SimulatedCluster cluster) {
        super(cluster, Actor.CONTROLLER);
        desks = new Desks(
                new Outbox(new Writer(this, this::mandate), this::leads, this),
                new CompositeMeterRegistry(),
                Set.of(Keys.SCHEDULER_NAME),
                jobs,
                queues,
                _ -> false);
        subscribe(Pod.class, adapt(Pod.class, desks.podListener()));
        subscribe(PodGroup.class, adapt(PodGroup.class, desks.groupListener()));
        subscribe(Queue.class, adapt(Queue.class, desks.queueListener()));
        subscribe(Node.class, adapt(Node.class, desks.nodeListener()));
        subscribe(Command.class, adapt(Command.class, desks.commandListener()));
        subscribe(PriorityClass.class, adapt(PriorityClass.class, desks.priorityListener()));
        subscribe(GpuKind.class, adapt(GpuKind.class, desks.gpuKindListener()));
        for (DependentResource.Kind kind : DependentResource.Kind.values()) {
            subscribe(kind.type(), adapt(GenericKubernetesResource.class, desks.companionListener(kind)));
        }
    }

    @Override
    void begin() {
        desks.start();
        jobs.start(job -> desks.jobs().plan(ResourceID.fromResource(job)), desks.jobs()::gone);
        queues.start(desks.queues()::plan, desks.queues()::gone);
        after(SWEEP, this::sweep);
    }

    private void sweep() {
        if (desks.sweep(now())) {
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
