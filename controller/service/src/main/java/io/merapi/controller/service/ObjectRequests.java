package io.merapi.controller.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import java.util.Map;

/** Calls that apply to one incarnation of an object, and never to a successor of its name. */
final class ObjectRequests {
    private ObjectRequests() {}

    static Request annotate(Class<? extends HasMetadata> kind, ObjectRef object, String key, String value) {
        return Request.mergePatch(
                path(kind, object), Map.of("metadata", Map.of("uid", object.uid(), "annotations", Map.of(key, value))));
    }

    /** Applies only to that version. */
    static Request patchStatus(Class<? extends HasMetadata> kind, ObjectRef object, String version, ObjectNode status) {
        return Request.mergePatch(
                path(kind, object) + "/status",
                Map.of("metadata", Map.of("resourceVersion", version), "status", status));
    }

    static Request delete(Class<? extends HasMetadata> kind, ObjectRef object) {
        return Request.delete(path(kind, object), object.uid());
    }

    static String path(Class<? extends HasMetadata> kind, ObjectRef object) {
        return ApiPath.of(kind, object.namespace(), object.name());
    }
}
