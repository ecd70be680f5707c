package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.wiring.ControllerEnvironment;
import io.merapi.controller.wiring.ControllerSettings;
import io.merapi.controller.wiring.ControllerWiring;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.write.WriteSink;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;

/** The controller's production wiring, with an {@link InMemoryInformer} for each kind in place of the Operator SDK. */
public final class ControllerReplica extends Replica {
    private final ControllerReplicaOptions options;
    private final Map<Class<?>, InMemoryInformer<?>> informers = new HashMap<>();
    private final ControllerWiring wiring;

    public ControllerReplica(ControlPlane cluster, ControllerReplicaOptions options) {
        super(cluster, Author.CONTROLLER);
        this.options = options;
        this.wiring = new ControllerWiring(
                new ControllerSettings(options.schedulerNames, true, "", ""),
                new ControllerEnvironment(
                        options.writeSink.apply(WriteSink.of(newWriter())),
                        this::isLeader,
                        new VirtualTaskScheduler(),
                        this::informerOf,
                        _ -> {},
                        options.observer,
                        options.sshKeys));
        wiring.watches().forEach(this::startWatch);
        if (options.reconciledKinds.contains(JobFlow.class)) {
            wiring.backgroundWatches().stream()
                    .filter(spec -> spec.kind() == JobTemplate.class)
                    .forEach(this::startWatch);
        }
    }

    @SuppressWarnings("unchecked")
    private <P extends HasMetadata> InMemoryInformer<P> informerOf(Class<P> kind) {
        return (InMemoryInformer<P>) informers.computeIfAbsent(kind, _ -> new InMemoryInformer<P>(this, options));
    }

    private <T> void startWatch(WatchSpec<T> spec) {
        WatchListener<T> listener = spec.listener();
        watch(spec.kind(), options.listed, new InMemoryWatch.Handler() {
            @Override
            public void changed(StoredObject object) {
                object.as(spec.objectType()).ifPresent(listener::changed);
            }

            @Override
            public void deleted(StoredObject object, boolean isFinalState) {
                listener.deleted(
                        object.ref(),
                        isFinalState ? object.as(spec.objectType()).orElse(null) : null);
            }
        });
        listener.listed();
        listener.served(true, cluster.clock().nanoTime());
    }

    @Override
    void startLeading() {
        wiring.start();
        wiring.controllers().stream()
                .filter(each -> options.reconciledKinds.contains(each.kind()))
                .forEach(this::startInformer);
        if (options.sweeps) {
            scheduleSweep();
        }
    }

    private <P extends HasMetadata> void startInformer(ResourceController<P> controller) {
        informerOf(controller.kind()).start(controller);
    }

    private void scheduleSweep() {
        schedule(TaskKind.TIMER, ControllerWiring.SWEEP_INTERVAL, () -> {
            sweep();
            scheduleSweep();
        });
    }

    /** If a write has not shown up in a watch in time, the watches catch up, as they would by reconnecting. */
    public void sweep() {
        if (wiring.sweep(cluster.clock().instant())) {
            catchUp();
        }
    }

    /** Reconciles one resource now, and returns when its reconciler wants to run again. */
    public Optional<Instant> reconcile(Class<? extends HasMetadata> kind, String namespace, String name) {
        return informerOf(kind).reconcile(new ReconcileKey(namespace, name));
    }

    /**
     * Makes an object known that {@link ControllerReplicaOptions#listingOnly} left out. A store observer may call it.
     */
    public void reveal(StoredObject object) {
        watches(object.kind()).forEach(watch -> watch.reveal(object));
    }

    public ControllerWiring wiring() {
        return wiring;
    }

    /** Runs the wiring's deferred work on the virtual clock. */
    private final class VirtualTaskScheduler implements ControllerClock {
        @Override
        public Instant now() {
            return cluster.clock().instant();
        }

        @Override
        public long nanoTime() {
            return cluster.clock().nanoTime();
        }

        @Override
        public void after(Duration delay, Runnable task) {
            schedule(TaskKind.TIMER, delay, task);
        }

        @Override
        public void debounce(Duration delay, Runnable task) {
            schedule(TaskKind.DEBOUNCE, options.debounces ? delay : Duration.ZERO, task);
        }

        @Override
        public Executor slow() {
            return task -> schedule(TaskKind.SLOW_TASK, task);
        }

        @Override
        public void logFailure(String message, Throwable cause) {
            options.onFailure.accept(message, cause);
        }
    }
}
