package io.merapi.admission.core.review;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.List;

/** Tells a value that a user wrote from an equal one that a default supplied, as far as an object records that. */
public final class Authorship {
    private static final Field LAST_APPLIED = Field.ANNOTATIONS.key("kubectl.kubernetes.io/last-applied-configuration");

    /** Each is asked about every task. */
    private static final int MOST_MANAGERS = 100;

    private final JsonNode manifest;
    private final List<JsonNode> managers;

    public Authorship(JsonNode object) {
        this.manifest = Json.inAnnotation(LAST_APPLIED.in(object).textValue());
        this.managers = Field.METADATA
                .in(object)
                .path("managedFields")
                .valueStream()
                .limit(MOST_MANAGERS)
                .toList();
    }

    /** Whether the object was applied, on the client or on the server. Only then is its manifest known. */
    public boolean knowsManifest() {
        return manifest.isObject() || managers.stream().anyMatch(Authorship::applies);
    }

    public boolean inManifest(Field field) {
        JsonNode value = field.in(manifest);
        return (value.isValueNode() && !value.asText("").isEmpty()) || isAppliedOnServer(field);
    }

    public boolean isAppliedOnServer(Field field) {
        return managers.stream().anyMatch(manager -> applies(manager) && owns(manager, field));
    }

    public boolean isZeroInLastApplied(Field field) {
        return field.in(manifest).asLong(-1) == 0;
    }

    /** What a webhook sets belongs to no client. What the schema's defaults set counts as the client's own. */
    public boolean sentByClient(Field field) {
        return inManifest(field) || managers.stream().anyMatch(manager -> owns(manager, field));
    }

    private static boolean applies(JsonNode manager) {
        return manager.path("operation").asText().equals("Apply");
    }

    private static boolean owns(JsonNode manager, Field field) {
        JsonNode owned = manager.path("fieldsV1");
        for (String name : field.names()) {
            owned = owned.path("f:" + name);
        }
        return !owned.isMissingNode();
    }
}
