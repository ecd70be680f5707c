package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;

/** Reads objects of one namespace that a snapshot does not hold. What is absent or hidden from the user is empty. */
public interface NamespaceReader {
    Optional<StoredObject> get(Class<? extends HasMetadata> kind, String name);

    Optional<List<StoredObject>> list(Class<? extends HasMetadata> kind);
}
