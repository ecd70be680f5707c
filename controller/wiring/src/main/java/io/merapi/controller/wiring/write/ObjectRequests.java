package io.merapi.controller.wiring.write;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import java.util.Map;

/**
 * Builds requests with a UID or resourceVersion precondition, so that they never hit a later object of the same name.
 */
public final class ObjectRequests {
    private ObjectRequests() {}

    public static Request annotate(Class<? extends HasMetadata> kind, ObjectRef object, String key, String value) {
        return Request.mergePatch(
                path(kind, object), Map.of("metadata", Map.of("uid", object.uid(), "annotations", Map.of(key, value))));
    }

    /** Removes the annotations that are null. Fails with a conflict unless the object still has that resourceVersion. */
    public static Request annotate(
            Class<? extends HasMetadata> kind, ObjectRef object, String version, ObjectNode annotations) {
        return Request.mergePatch(
                path(kind, object), Map.of("metadata", Map.of("resourceVersion", version, "annotations", annotations)));
    }

    /** Fails with a conflict unless the object still has that resourceVersion. */
    public static Request patchStatus(
            Class<? extends HasMetadata> kind, ObjectRef object, String version, ObjectNode status) {
        return Request.mergePatch(
                path(kind, object) + "/status",
                Map.of("metadata", Map.of("resourceVersion", version), "status", status));
    }

    public static Request delete(Class<? extends HasMetadata> kind, ObjectRef object) {
        return Request.delete(path(kind, object), object.uid());
    }

    public static String path(Class<? extends HasMetadata> kind, ObjectRef object) {
        return ApiPath.of(kind, object.namespace(), object.name());
    }
}
