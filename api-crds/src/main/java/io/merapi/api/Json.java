package io.merapi.api;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ContainerNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * The shared Jackson mapper, and bounded parsing of users' JSON. The mapper skips managedFields, which are large and
 * unused.
 */
public final class Json {
    public static final ObjectMapper MAPPER = mapper();

    /** Real objects nest about 25 levels deep. */
    public static final int MAX_DEPTH = 100;

    /** 3 MiB of real objects have about this many tokens. Each takes up to 70 bytes in a tree. */
    private static final int MAX_TOKENS = 500_000;

    private static final JsonFactory BOUNDED = new JsonFactoryBuilder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxTokenCount(MAX_TOKENS)
                    .build())
            .build();

    private Json() {}

    private static ObjectMapper mapper() {
        var mapper = new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
        mapper.configOverride(ObjectMeta.class)
                .setIgnorals(JsonIgnoreProperties.Value.forIgnoredProperties("managedFields"));
        return mapper;
    }

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    public static byte[] bytes(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String text(Object value) {
        return new String(bytes(value), StandardCharsets.UTF_8);
    }

    /** Parses users' JSON. Throws a StreamConstraintsException if it is too deep or has too many tokens. */
    public static JsonNode boundedTree(byte[] json) throws IOException {
        try (JsonParser parser = BOUNDED.createParser(json)) {
            JsonNode tree = MAPPER.reader()
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(parser);
            return tree == null ? MAPPER.missingNode() : tree;
        }
    }

    /** The JSON in an annotation, or a missing node if there is none that can be read. */
    public static JsonNode parseAnnotation(@Nullable String text) {
        try {
            return text == null ? MAPPER.missingNode() : boundedTree(text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            return MAPPER.missingNode();
        }
    }

    /** Removes null values in place, because the API server treats a null field as absent. */
    public static <T extends JsonNode> T dropNulls(T tree) {
        if (tree instanceof ContainerNode<?> container) {
            container.removeNulls();
        }
        for (JsonNode part : tree) {
            dropNulls(part);
        }
        return tree;
    }
}
