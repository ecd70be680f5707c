package io.merapi.cli.apiserver;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Names;
import io.merapi.cli.objects.NamespaceReader;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A {@link NamespaceReader} that asks the API server. */
public record LiveNamespaceReader(ResourceClient client, String namespace) implements NamespaceReader {
    @Override
    public Optional<StoredObject> get(Class<? extends HasMetadata> kind, String name) {
        return Names.isSubdomain(name) ? ifVisible(() -> client.get(kind, namespace, name)) : Optional.empty();
    }

    @Override
    public Optional<List<StoredObject>> list(Class<? extends HasMetadata> kind) {
        return ifVisible(() -> client.list(kind, namespace, ""));
    }

    private static <T> Optional<T> ifVisible(Supplier<T> request) {
        try {
            return Optional.of(request.get());
        } catch (ApiStatusException e) {
            if (e.isNotFound() || e.isForbidden()) {
                return Optional.empty();
            }
            throw e;
        }
    }
}
