package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Does for one kind what the Operator SDK does in the service: it caches the resources, and reconciles each after a
 * change and on request.
 */
final class InMemoryInformer<P extends HasMetadata> implements PrimaryCache<P> {
    /** As in the service, a reconcile that asked for a time runs just after it. */
    private static final Duration TIMER_SLACK = Duration.ofMillis(1);

    private final Replica replica;
    private final ControllerReplicaOptions options;
    private final Map<ReconcileKey, StoredObject> cache = new HashMap<>();
    private final Set<ReconcileKey> enqueued = new HashSet<>();
    private final Map<ReconcileKey, Instant> timers = new HashMap<>();
    private @Nullable ResourceController<P> controller;

    InMemoryInformer(Replica replica, ControllerReplicaOptions options) {
        this.replica = replica;
        this.options = options;
    }

    void start(ResourceController<P> started) {
        controller = started;
        Class<P> kind = started.kind();
        replica.watch(kind, options.listed, new InMemoryWatch.Handler() {
            @Override
            public void changed(StoredObject object) {
                object.as(kind).ifPresent(after -> {
                    StoredObject before = cache.put(keyOf(object), object);
                    started.onChanged(before == null ? null : before.as(kind).orElseThrow(), after);
                    enqueue(keyOf(object));
                });
            }

            @Override
            public void deleted(StoredObject object, boolean isFinalState) {
                cache.remove(keyOf(object));
                object.as(kind).ifPresent(started::onDeleted);
            }
        });
        started.onCacheSynced(true);
    }

    private static ReconcileKey keyOf(StoredObject object) {
        return new ReconcileKey(object.namespace(), object.name());
    }

    @Override
    public Optional<P> getEvenIfTerminating(ReconcileKey key) {
        StoredObject object = cache.get(key);
        return controller == null || object == null ? Optional.empty() : object.as(controller.kind());
    }

    @Override
    public void enqueue(ReconcileKey key) {
        if (controller != null && options.reconcilesByItself && enqueued.add(key)) {
            replica.schedule(TaskKind.RECONCILE, () -> {
                enqueued.remove(key);
                setTimer(key, reconcile(key).orElse(null));
            });
        }
    }

    /** Returns when the reconciler wants to run again. */
    Optional<Instant> reconcile(ReconcileKey key) {
        return getEvenIfTerminating(key)
                .flatMap(resource -> Objects.requireNonNull(controller).reconcile(resource));
    }

    private void setTimer(ReconcileKey key, @Nullable Instant due) {
        if (due != null && !due.equals(timers.get(key))) {
            replica.schedule(
                    TaskKind.TIMER,
                    replica.cluster.clock().instant().until(due).plus(options.debounces ? TIMER_SLACK : Duration.ZERO),
                    () -> {
                        if (timers.remove(key, due)) {
                            enqueue(key);
                        }
                    });
        }
        timers.compute(key, (_, _) -> due);
    }
}
