package io.merapi.scheduler.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;

/**
 * A merge patch. An equal one is not sent again unless it failed.
 *
 * @param status whether it goes to the status subresource
 * @param patch names the UID, and the resourceVersion wherever it replaces what another writer may have changed
 */
public record ClaimWrite(Class<? extends HasMetadata> kind, ObjectRef object, boolean status, ObjectNode patch) {
    /** The start of a patch that holds only for this version of the object. */
    public static ObjectNode guarded(ObjectRef object, String version) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("uid", object.uid()).put("resourceVersion", version);
        return patch;
    }
}
