package io.merapi.controller.wiring.runtime;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.VolcanoResource;
import io.merapi.client.runtime.ObjectLog;
import java.util.Optional;

/**
 * Marks a resource whose JSON does not fit its Java type. The informer caches only its metadata and the parser's error,
 * and the controllers skip it until it is edited.
 */
public final class UnreadableResources {
    private static final String ERROR_FIELD = "merapi.io/unreadable";

    private UnreadableResources() {}

    public static void mark(VolcanoResource<?, ?> resource, String error) {
        resource.setOtherField(ERROR_FIELD, TextNode.valueOf(error));
    }

    /** The parser's error, or empty if the resource was read whole. */
    public static Optional<String> errorOf(VolcanoResource<?, ?> resource) {
        return Optional.ofNullable(resource.otherFields().get(ERROR_FIELD)).map(JsonNode::asText);
    }

    /** Logs a warning and returns true if the resource is unreadable. */
    public static boolean warnIfUnreadable(VolcanoResource<?, ?> resource, ObjectLog log) {
        Optional<String> error = errorOf(resource);
        error.ifPresent(
                text -> log.warn(ObjectRef.of(resource.getMetadata()), "it is set aside until it changes: " + text));
        return error.isPresent();
    }
}
