package io.merapi.controller.wiring.runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The logic behind the reconciler of one kind. It is separate from the Operator SDK so that a simulation can run it. No
 * method waits for the API server: writes are queued, and their replies lead to another reconciliation.
 */
public interface ResourceController<P extends HasMetadata> {
    Class<P> kind();

    /** Queues the writes that the resource needs. Returns when to reconcile it again if no event comes first. */
    Optional<Instant> reconcile(P resource);

    /** The cache has a new version of a resource. {@code before} is null if the resource is new. */
    default void onChanged(@Nullable P before, P after) {}

    /** The resource has left the cache, or another with the same name has replaced it. */
    default void onDeleted(P last) {}

    /** Called with true once the cache holds every resource of the kind, and with false before its informer stops. */
    default void onCacheSynced(boolean synced) {}
}
