package io.merapi.controller.service;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.Json;
import io.merapi.api.VolcanoResource;
import java.io.IOException;
import java.util.Optional;

/** Reads an object that does not fit its type as metadata and a complaint. Left to fail, it would stop the informer for good. */
final class LenientReader<T extends VolcanoResource<?, ?>> extends JsonDeserializer<T> {
    private static final String COMPLAINT = "merapi.io/unreadable";

    private final Class<T> kind;

    LenientReader(Class<T> kind) {
        this.kind = kind;
    }

    static Optional<String> complaint(VolcanoResource<?, ?> resource) {
        return Optional.ofNullable(resource.otherFields().get(COMPLAINT)).map(JsonNode::asText);
    }

    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
        JsonNode json = context.readTree(parser);
        try {
            return Json.MAPPER.treeToValue(json, kind);
        } catch (JsonProcessingException e) {
            T bare = Json.MAPPER.treeToValue(Json.object().set("metadata", json.get("metadata")), kind);
            bare.setOtherField(COMPLAINT, TextNode.valueOf(e.getOriginalMessage()));
            return bare;
        }
    }
}
