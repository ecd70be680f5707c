package io.merapi.admission.core.review;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.List;

/**
 * Tells whether a field was written by the user or defaulted, from the object's managedFields and its
 * last-applied-configuration annotation.
 */
public final class FieldOwnership {
    public static final FieldPath LAST_APPLIED =
            FieldPath.ANNOTATIONS.key("kubectl.kubernetes.io/last-applied-configuration");

    /** Bounds the work, which is field managers x tasks. */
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

    /** Whether the object was written by client-side or server-side apply. Only those record the manifest. */
    public boolean knowsManifest() {
        return manifest.isObject() || managers.stream().anyMatch(FieldOwnership::isApplyOperation);
    }

    public boolean inManifest(FieldPath field) {
        JsonNode value = field.valueIn(manifest);
        return (value.isValueNode() && !value.asText("").isEmpty()) || isServerSideApplied(field);
    }

    public boolean isServerSideApplied(FieldPath field) {
        return managers.stream().anyMatch(manager -> isApplyOperation(manager) && owns(manager, field));
    }

    public boolean isZeroInLastApplied(FieldPath field) {
        return field.valueIn(manifest).asLong(-1) == 0;
    }

    /**
     * A field that a webhook set has no manager. A field that the CRD schema defaulted is attributed to the client.
     */
    public boolean sentByClient(FieldPath field) {
        return inManifest(field) || managers.stream().anyMatch(manager -> owns(manager, field));
    }

    private static boolean isApplyOperation(JsonNode manager) {
        return manager.path("operation").asText().equals("Apply");
    }

    private static boolean owns(JsonNode manager, FieldPath field) {
        JsonNode owned = manager.path("fieldsV1");
        for (String name : field.names()) {
            owned = owned.path("f:" + name);
        }
        return !owned.isMissingNode();
    }
}
