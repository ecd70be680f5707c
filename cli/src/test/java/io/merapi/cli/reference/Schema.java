package io.merapi.cli.reference;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;

/** One node of a JSON schema, in a CRD or in the chart's values.schema.json. {@code root} resolves references. */
record Schema(JsonNode node, JsonNode root) {
    static Schema of(JsonNode root) {
        return new Schema(root, root);
    }

    String description() {
        return node.path("description").asText();
    }

    /** The fields that are written out in this node, in its order. A reference has none. */
    SequencedMap<String, Schema> fields() {
        var fields = new LinkedHashMap<String, Schema>();
        for (Map.Entry<String, JsonNode> field : node.path("properties").properties()) {
            fields.put(field.getKey(), new Schema(field.getValue(), root));
        }
        return fields;
    }

    Schema field(String name) {
        return new Schema(node.path("properties").path(name), root);
    }

    boolean requires(String field) {
        return node.path("required")
                .valueStream()
                .anyMatch(name -> name.asText().equals(field));
    }

    /** The schema of a list's items or of a map's values. Any other schema is its own element. */
    Schema element() {
        JsonNode element = isList() ? node.path("items") : node.path("additionalProperties");
        return element.isObject() ? new Schema(element, root) : this;
    }

    /** What follows a field's name in the path of a field of its elements. */
    String pathSuffix() {
        return isList() ? "[]" : isMap() ? "[KEY]" : "";
    }

    /**
     * The type in words, such as "list of string". {@code object} stands for the innermost type if that is an object.
     */
    String type(String object) {
        if (node.has("$ref")) {
            return resolved().type(object);
        } else if (isList() || isMap()) {
            return (isList() ? "list of " : "map of ") + element().type(object);
        } else if (node.has("x-kubernetes-int-or-string") || node.path("type").isArray()) {
            // Only quantities may be either a number or a string.
            return "quantity";
        } else if (node.path("format").asText().equals("date-time")) {
            return "timestamp";
        }
        String type = node.path("type").asText("string");
        return type.equals("object") ? object : type;
    }

    /** A sentence on the allowed values or range, or "" if the schema sets neither. */
    String allowedValues() {
        JsonNode value = resolved().element().node();
        if (value.has("enum")) {
            return value.get("enum")
                    .valueStream()
                    .map(choice -> GeneratedPage.code(choice.asText().isEmpty() ? "\"\"" : choice.asText()))
                    .collect(joining(", ", "Values: ", "."));
        }
        long minimum = value.path("minimum").asLong();
        if (value.has("maximum")) {
            return "From " + minimum + " to " + value.get("maximum").asLong() + ".";
        }
        return minimum > 0 ? "At least " + minimum + "." : "";
    }

    private Schema resolved() {
        return node.has("$ref") ? new Schema(root.at(node.get("$ref").asText().substring(1)), root) : this;
    }

    private boolean isList() {
        return node.path("items").isObject();
    }

    private boolean isMap() {
        return node.path("additionalProperties").isObject();
    }
}
