package io.merapi.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

/** Computes and applies JSON merge patches (RFC 7386). */
public final class MergePatch {
    private MergePatch() {}

    /** The smallest patch that turns one object into the other. It is empty if they are equal. */
    public static ObjectNode between(@Nullable Object before, Object after) {
        return difference(
                before == null ? Json.object() : Json.MAPPER.valueToTree(before), Json.MAPPER.valueToTree(after));
    }

    /** Changes the target, and returns it. */
    public static ObjectNode apply(ObjectNode target, JsonNode patch) {
        for (var field : patch.properties()) {
            if (field.getValue().isNull()) {
                target.remove(field.getKey());
            } else if (field.getValue().isObject()) {
                apply(
                        target.get(field.getKey()) instanceof ObjectNode part ? part : target.putObject(field.getKey()),
                        field.getValue());
            } else {
                target.set(field.getKey(), field.getValue().deepCopy());
            }
        }
        return target;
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
