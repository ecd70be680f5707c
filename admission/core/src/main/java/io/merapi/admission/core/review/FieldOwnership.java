package io.merapi.admission.core.review;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.List;

/** Tells a value that a user wrote from an equal one that a default supplied, as far as an object records that. */
public final class FieldOwnership {
    private static final FieldPath LAST_APPLIED =
            FieldPath.ANNOTATIONS.key("kubectl.kubernetes.io/last-applied-configuration");

    /** Each is asked about every task. */
    private static final int MAX_MANAGERS = 100;

    private final JsonNode manifest;
    private final List<JsonNode> managers;

    public FieldOwnership(JsonNode object) {
        this.manifest = Json.parseAnnotation(LAST_APPLIED.valueIn(object).textValue());
        this.managers = FieldPath.METADATA
                .valueIn(object)
                .path("managedFields")
                .valueStream()
                .limit(MAX_MANAGERS)
                .toList();
    }

    /** Whether the object was applied, on the client or on the server. Only then is its manifest known. */
    public boolean knowsManifest() {
        return manifest.isObject() || managers.stream().anyMatch(FieldOwnership::isApplyOperation);
    }

    public boolean inManifest(FieldPath fieldPath) {
        JsonNode value = fieldPath.valueIn(manifest);
        return (value.isValueNode() && !value.asText("").isEmpty()) || isServerSideApplied(fieldPath);
    }

    public boolean isServerSideApplied(FieldPath fieldPath) {
        return managers.stream().anyMatch(manager -> isApplyOperation(manager) && owns(manager, fieldPath));
    }

    public boolean isZeroInLastApplied(FieldPath fieldPath) {
        return fieldPath.valueIn(manifest).asLong(-1) == 0;
    }

    /** What a webhook sets belongs to no client. What the schema's defaults set counts as the client's own. */
    public boolean sentByClient(FieldPath fieldPath) {
        return inManifest(fieldPath) || managers.stream().anyMatch(manager -> owns(manager, fieldPath));
    }

    private static boolean isApplyOperation(JsonNode manager) {
        return manager.path("operation").asText().equals("Apply");
    }

    private static boolean owns(JsonNode manager, FieldPath fieldPath) {
        JsonNode owned = manager.path("fieldsV1");
        for (String name : fieldPath.names()) {
            owned = owned.path("f:" + name);
        }
        return !owned.isMissingNode();
    }
}
