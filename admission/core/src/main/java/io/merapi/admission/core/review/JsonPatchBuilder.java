package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;

/** Edits a copy of an object, and records each edit as a JSON Patch operation on that one field. */
public final class JsonPatchBuilder {
    private final ObjectNode patched;
    private final ArrayNode operations = Json.MAPPER.createArrayNode();

    public JsonPatchBuilder(ObjectNode object) {
        this.patched = object.deepCopy();
    }

    /** For edits of labels and annotations. It does not copy the spec, which for a large job is most of the heap. */
    public static JsonPatchBuilder ofMetadata(ObjectNode object) {
        ObjectNode shallowCopy = object.objectNode().setAll(object);
        return new JsonPatchBuilder(shallowCopy.retain("metadata"));
    }

    public void set(FieldPath field, String value) {
        set(field.pointer(), patched.textNode(value));
    }

    /** Skips a count outside the range of int32, so that the error is reported for the field that the user wrote. */
    public void set(FieldPath field, long count) {
        if (count >= 0 && count <= Integer.MAX_VALUE) {
            set(field.pointer(), patched.numberNode((int) count));
        }
    }

    public void set(FieldPath field, JsonNode value) {
        set(field.pointer(), value);
    }

    public void remove(FieldPath field) {
        if (field.parent().valueIn(patched) instanceof ObjectNode fields && fields.remove(field.name()) != null) {
            operations
                    .addObject()
                    .put("op", "remove")
                    .put("path", field.pointer().toString());
        }
    }

    private void set(JsonPointer pointer, JsonNode value) {
        JsonNode parent = patched.at(pointer.head());
        String name = pointer.last().getMatchingProperty();
        if (parent.isMissingNode() || parent.isNull()) {
            set(pointer.head(), Json.object().set(name, value));
        } else if (parent instanceof ObjectNode fields && !value.equals(fields.get(name))) {
            fields.set(name, value.deepCopy());
            operations
                    .addObject()
                    .put("op", "add")
                    .put("path", pointer.toString())
                    .set("value", value);
        }
    }

    public ObjectNode patched() {
        return patched;
    }

    public ArrayNode operations() {
        return operations;
    }
}
