package io.merapi.controller.core;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import org.jspecify.annotations.Nullable;

/** JSON merge patches (RFC 7386). */
public final class MergePatch {
    private MergePatch() {}

    /** The smallest patch that turns one object into the other; empty when they are alike. */
    public static ObjectNode between(@Nullable Object before, Object after) {
        return difference(
                before == null ? Json.object() : Json.MAPPER.valueToTree(before), Json.MAPPER.valueToTree(after));
    }

    private static ObjectNode difference(JsonNode before, JsonNode after) {
        ObjectNode patch = Json.object();
        for (var field : before.properties()) {
            if (!after.has(field.getKey())) {
                patch.putNull(field.getKey());
            }
        }
        for (var field : after.properties()) {
            JsonNode old = before.path(field.getKey());
            JsonNode value = field.getValue();
            if (!old.equals(value)) {
                patch.set(field.getKey(), old.isObject() && value.isObject() ? difference(old, value) : value);
            }
        }
        return patch;
    }
}
