package io.merapi.controller.wiring.runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Optional;

/** The informer cache and the work queue of one reconciled kind, which the Operator SDK calls a primary resource. */
public interface PrimaryCache<P extends HasMetadata> {
    /** Provides the cache of each reconciled kind. */
    interface Factory {
        <P extends HasMetadata> PrimaryCache<P> of(Class<P> kind);
    }

    /** The newest cached version. The caller must not modify it. */
    Optional<P> getEvenIfTerminating(ReconcileKey key);

    /** The newest cached version, or empty if the resource is being deleted. */
    default Optional<P> get(ReconcileKey key) {
        return getEvenIfTerminating(key).filter(resource -> !resource.isMarkedForDeletion());
    }

    /**
     * Asks for a reconciliation. It does nothing before the informer starts, which reconciles every resource anyway.
     */
    void enqueue(ReconcileKey key);

    default Optional<String> uidOf(ReconcileKey key) {
        return get(key).map(resource -> resource.getMetadata().getUid());
    }
}
