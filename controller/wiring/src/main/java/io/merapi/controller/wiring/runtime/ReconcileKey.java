package io.merapi.controller.wiring.runtime;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The namespace and name of an object. The namespace of a cluster-scoped object is empty. */
public record ReconcileKey(String namespace, String name) {
    public static ReconcileKey of(HasMetadata resource) {
        return of(ObjectRef.of(resource.getMetadata()));
    }

    public static ReconcileKey of(ObjectRef ref) {
        return new ReconcileKey(ref.namespace(), ref.name());
    }

    public static ReconcileKey clusterScoped(String name) {
        return new ReconcileKey("", name);
    }

    /**
     * A record's own hash is unspecified, and a seeded simulation must visit the jobs in the same order on every JDK.
     */
    @Override
    public int hashCode() {
        return Objects.hash(name, namespace);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ReconcileKey key && name.equals(key.name) && namespace.equals(key.namespace);
    }
}
