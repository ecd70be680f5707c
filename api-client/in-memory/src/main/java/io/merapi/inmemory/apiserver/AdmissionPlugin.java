package io.merapi.inmemory.apiserver;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.inmemory.store.StoredObject;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A step that an object passes before the API server stores it, such as a webhook. Writes of status pass none. */
public interface AdmissionPlugin {
    /**
     * Returns the message of a refusal, or empty to admit the object.
     *
     * @param object what would be stored. The plugin may change it when the object is being created
     * @param before null when the object is being created
     */
    Optional<String> refusal(Class<? extends HasMetadata> kind, ObjectNode object, @Nullable StoredObject before);
}
