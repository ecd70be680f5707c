package io.merapi.client;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Any kind, whole. */
sealed class JsonEncoding<T extends HasMetadata> implements Encoding<T> permits MetadataEncoding {
    private static final Logger LOG = LoggerFactory.getLogger(JsonEncoding.class);
    private static final String ERROR = "ERROR";

    private final Class<T> kind;
    private final ObjectReader reader;

    JsonEncoding(Class<T> kind) {
        this.kind = kind;
        this.reader = Json.MAPPER.readerFor(kind);
    }

    @Override
    public String mediaType() {
        return Request.JSON;
    }

    @Override
    public Page<T> page(byte[] body) throws IOException {
        JsonNode page = Json.MAPPER.readTree(body);
        return new Page<>(
                page.path("items").valueStream().map(this::item).toList(),
                page.at("/metadata/resourceVersion").asText(),
                page.at("/metadata/continue").asText());
    }

    @Override
    public byte @Nullable [] next(ResponseStream stream) throws IOException, InterruptedException {
        return stream.line();
    }

    @Override
    public Event<T> event(byte[] line) throws IOException {
        // The usual event needs no tree: its type comes first, and its object fits its class.
        try (JsonParser parser = reader.createParser(line)) {
            String type = parser.nextToken() == JsonToken.START_OBJECT && "type".equals(parser.nextFieldName())
                    ? parser.nextTextValue()
                    : null;
            if (type != null
                    && !type.equals(ERROR)
                    && "object".equals(parser.nextFieldName())
                    && parser.nextToken() == JsonToken.START_OBJECT) {
                T object = reader.readValue(parser);
                return new Event<>(type, Item.of(object));
            }
        } catch (JsonProcessingException e) {
            LOG.debug("An event needs a closer look", e);
        }
        JsonNode event = Json.MAPPER.readTree(line);
        JsonNode object = event.path("object");
        String type = event.path("type").asText(ERROR);
        if (type.equals(ERROR)) {
            throw new Refused(
                    object.path("code").asInt(), object.path("message").asText());
        }
        return new Event<>(type, item(object));
    }

    private Item<T> item(JsonNode json) {
        try {
            T object = reader.readValue(json);
            return Item.of(object);
        } catch (IOException e) {
            JsonNode metadata = json.path("metadata");
            var ref = new ObjectRef(
                    metadata.path("namespace").asText(),
                    metadata.path("name").asText(),
                    metadata.path("uid").asText());
            LOG.warn("{} {} is set aside until it changes: {}", kind.getSimpleName(), ref, e.getMessage());
            return new Item<>(ref, metadata.path("resourceVersion").asText(), null);
        }
    }
}
