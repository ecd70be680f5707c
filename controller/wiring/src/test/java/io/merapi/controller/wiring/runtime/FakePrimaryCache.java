package io.merapi.controller.wiring.runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A cache that a test fills by hand, and that records what is enqueued. */
public final class FakePrimaryCache<P extends HasMetadata> implements PrimaryCache<P> {
    public final List<ReconcileKey> enqueued = new ArrayList<>();

    private final Map<ReconcileKey, P> resources = new HashMap<>();
    private Consumer<P> reconciler = _ -> {};

    public void put(P resource) {
        resources.put(ReconcileKey.of(resource), resource);
    }

    public void clear() {
        resources.clear();
    }

    /** From now on, whatever is enqueued is reconciled at once. */
    public void reconcileWith(Consumer<P> reconciler) {
        this.reconciler = reconciler;
    }

    @Override
    public Optional<P> getEvenIfTerminating(ReconcileKey key) {
        return Optional.ofNullable(resources.get(key));
    }

    @Override
    public void enqueue(ReconcileKey key) {
        enqueued.add(key);
        get(key).ifPresent(reconciler);
    }
}
