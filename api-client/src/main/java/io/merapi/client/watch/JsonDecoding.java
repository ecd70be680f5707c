package io.merapi.client.watch;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.ResponseStream;
import io.merapi.client.transport.WatchRefusedException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decodes whole objects of any kind from JSON.
 *
 * <p>An object that cannot be parsed is logged and skipped until it changes. In fabric8, one such object stops the
 * informer for good (https://github.com/operator-framework/java-operator-sdk/issues/1506). The skipping can go when an
 * informer can skip one object.
 */
sealed class JsonDecoding<T extends HasMetadata> implements WatchDecoding<T> permits MetadataOnlyDecoding {
    private static final Logger LOG = LoggerFactory.getLogger(JsonDecoding.class);
    private static final String ERROR = "ERROR";

    /**
     * The deepest object that Jackson reads inside a watch event. Lists use the same limit, so that both skip the same
     * objects.
     */
    private static final int MAX_DEPTH = StreamReadConstraints.DEFAULT_MAX_DEPTH - 1;

    /**
     * Accepts any JSON that the API server can store. With Jackson's default limits, one extreme object would fail the
     * whole list.
     */
    private static final JsonFactory LENIENT_FACTORY = new JsonFactoryBuilder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(20_000)
                    .maxNameLength(StreamReadConstraints.DEFAULT_MAX_STRING_LEN)
                    .build())
            .build();

    private final Class<T> kind;
    private final ObjectReader reader;

    JsonDecoding(Class<T> kind) {
        this.kind = kind;
        this.reader = Json.MAPPER.readerFor(kind);
    }

    @Override
    public String mediaType() {
        return Request.JSON;
    }

    @Override
    public ListPage<T> decodePage(byte[] body) throws IOException {
        JsonNode page = tree(body);
        return new ListPage<>(
                page.path("items").valueStream().map(this::decodeOrSkip).toList(),
                page.at("/metadata/resourceVersion").asText(),
                page.at("/metadata/continue").asText());
    }

    @Override
    public byte @Nullable [] readFrame(ResponseStream stream) throws IOException, InterruptedException {
        return stream.readLine();
    }

    @Override
    public WatchEvent<T> decodeEvent(byte[] line) throws IOException {
        // The fast path builds no tree. It works when the type comes first and the object fits its class, as is usual.
        try (JsonParser parser = reader.createParser(line)) {
            String type = parser.nextToken() == JsonToken.START_OBJECT && "type".equals(parser.nextFieldName())
                    ? parser.nextTextValue()
                    : null;
            if (type != null
                    && !type.equals(ERROR)
                    && "object".equals(parser.nextFieldName())
                    && parser.nextToken() == JsonToken.START_OBJECT) {
                return new WatchEvent<>(type, requireMetadata(reader.readValue(parser)));
            }
        } catch (JsonProcessingException e) {
            LOG.debug("An event needs a closer look", e);
        }
        JsonNode event = tree(line);
        JsonNode object = event.path("object");
        String type = event.path("type").asText(ERROR);
        if (type.equals(ERROR)) {
            throw failure(object.path("code").asInt(), object.path("message").asText());
        }
        return new WatchEvent<>(type, decodeOrSkip(object));
    }

    /** Makes the exception for a watch event of type ERROR, in JSON or protobuf. */
    static WatchRefusedException failure(int code, String message) {
        return new WatchRefusedException(
                code, message.isBlank() ? "the watch ended with code " + code : WireValues.truncate(message, 1_000));
    }

    private static JsonNode tree(byte[] json) throws IOException {
        try (JsonParser parser = LENIENT_FACTORY.createParser(json)) {
            JsonNode tree = Json.MAPPER.readTree(parser);
            return tree == null ? Json.MAPPER.missingNode() : tree;
        }
    }

    private static boolean isDeeperThan(int levels, JsonNode json) {
        for (JsonNode part : json) {
            if (levels == 0 || isDeeperThan(levels - 1, part)) {
                return true;
            }
        }
        return false;
    }

    private DecodedObject<T> requireMetadata(@Nullable T object) throws JsonProcessingException {
        if (object == null || object.getMetadata() == null) {
            throw new JsonParseException("it has no metadata");
        }
        return DecodedObject.of(object);
    }

    private DecodedObject<T> decodeOrSkip(JsonNode json) {
        try {
            if (isDeeperThan(MAX_DEPTH, json)) {
                throw new JsonParseException("it is nested more than " + MAX_DEPTH + " levels deep");
            }
            return requireMetadata(reader.readValue(json));
        } catch (IOException e) {
            JsonNode metadata = json.path("metadata");
            var ref = new ObjectRef(
                    metadata.path("namespace").asText(),
                    metadata.path("name").asText(),
                    metadata.path("uid").asText());
            LOG.warn(
                    "{} {} is set aside until it changes: {}",
                    kind.getSimpleName(),
                    ref,
                    ObjectLog.oneLine(Reply.describe(e)));
            return new DecodedObject<>(ref, metadata.path("resourceVersion").asText(), null);
        }
    }
}
