package io.merapi.controller.service.operator;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.api.VolcanoResource;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import java.io.IOException;

/**
 * Reads a resource that does not fit its Java type as its metadata alone, marked with {@link UnreadableResources}. An
 * exception would stop the informer of the whole kind for good:
 * https://github.com/operator-framework/java-operator-sdk/pull/1506. This class can go if fabric8's informers come to
 * skip such a resource.
 */
final class LenientDeserializer<T extends VolcanoResource<?, ?>> extends JsonDeserializer<T> {
    private final Class<T> kind;

    LenientDeserializer(Class<T> kind) {
        this.kind = kind;
    }

    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
        JsonNode json = context.readTree(parser);
        try {
            return Json.MAPPER.treeToValue(json, kind);
        } catch (JsonProcessingException e) {
            T metadataOnly = Json.MAPPER.treeToValue(Json.object().set("metadata", json.get("metadata")), kind);
            UnreadableResources.mark(metadataOnly, e.getOriginalMessage());
            return metadataOnly;
        }
    }
}
