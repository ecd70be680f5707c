package io.merapi.controller.service.operator;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Connects the Operator SDK's informer of one kind with that kind's {@link ResourceController}, in both directions. It
 * passes the informer's events to the controller, and lets our own watches and write replies trigger reconciliations.
 * It outlives each Operator.
 */
public final class PrimaryEventSource<P extends HasMetadata> extends AbstractEventSource<Void, P>
        implements ResourceEventAware<P>, PrimaryCache<P> {
    private final InformerWatchdog watchdog = new InformerWatchdog(key -> get(key).isPresent());
    private volatile Function<ResourceID, Optional<P>> cache = _ -> Optional.empty();
    private volatile @Nullable ResourceController<P> controller;

    PrimaryEventSource() {
        super(Void.class, "own-watches");
    }

    /** To be called for each new informer, before it starts. */
    public void attach(Function<ResourceID, Optional<P>> informerCache, ResourceController<P> target) {
        cache = informerCache;
        controller = target;
        watchdog.reset();
    }

    /** To be called at the start of each reconciliation. */
    public void onReconcile(P resource) {
        watchdog.reconciled(ReconcileKey.of(resource));
    }

    InformerWatchdog watchdog() {
        return watchdog;
    }

    @Override
    public Optional<P> getEvenIfTerminating(ReconcileKey key) {
        return cache.apply(idOf(key));
    }

    @Override
    public void enqueue(ReconcileKey key) {
        if (isRunning()) {
            watchdog.enqueued(key);
            getEventHandler().handleEvent(new Event(idOf(key)));
        }
    }

    private static ResourceID idOf(ReconcileKey key) {
        return new ResourceID(key.name(), key.namespace().isEmpty() ? null : key.namespace());
    }

    @Override
    public void onResourceCreated(P resource) {
        changed(null, resource);
    }

    /**
     * When an informer has to list again, a resource that was deleted and recreated in between arrives as one update.
     * We know of no upstream issue; fabric8's ProcessorStore shows it. The check can go if that class comes to compare
     * UIDs.
     */
    @Override
    public void onResourceUpdated(P resource, P before) {
        if (resource.getMetadata().getUid().equals(before.getMetadata().getUid())) {
            changed(before, resource);
        } else {
            requireNonNull(controller).onDeleted(before);
            changed(null, resource);
        }
    }

    private void changed(@Nullable P before, P after) {
        watchdog.informerSaw(after);
        watchdog.enqueued(ReconcileKey.of(after));
        requireNonNull(controller).onChanged(before, after);
    }

    @Override
    public void onResourceDeleted(P resource) {
        watchdog.informerSaw(resource);
        requireNonNull(controller).onDeleted(resource);
    }

    @Override
    public Set<Void> getSecondaryResources(P primary) {
        return Set.of();
    }
}
