package io.merapi.cli.manifests;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.cli.error.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Parses YAML and JSON files into their objects, with Lists flattened. */
public final class ManifestReader {
    private static final JsonFactory STRICT = new JsonFactoryBuilder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Json.MAX_DEPTH)
                    .build())
            .build();

    private ManifestReader() {}

    /** The text of a file in UTF-8, or in UTF-16 with a byte-order mark. */
    public static String readText(String file, InputStream bytes) throws IOException {
        // The parsed objects take several times the memory of the text, so a longer text would end in an
        // OutOfMemoryError.
        long longest = Math.min(Runtime.getRuntime().maxMemory() / 8, 1 << 30);
        var text = new StringBuilder();
        try {
            var reader = new UnicodeReader(bytes);
            var chunk = new char[8192];
            for (int count = reader.read(chunk); count >= 0; count = reader.read(chunk)) {
                if (text.append(chunk, 0, count).length() > longest) {
                    throw new CommandException(file + ": it has more than " + (longest >> 20)
                            + " MiB, which is too much for this machine's memory");
                }
            }
        } catch (CharacterCodingException e) {
            throw new CommandException(file + ": it is not text in UTF-8", e);
        }
        return text.toString();
    }

    public static List<ManifestDocument> read(String file, String text) {
        var documents = new ArrayList<ManifestDocument>();
        (text.stripLeading().startsWith("{") ? readJsonOrYaml(file, text) : KubectlYaml.read(file, text))
                .forEach(document -> flattenLists(document, documents));
        return documents;
    }

    /** Tries JSON first, because Jackson parses a large snapshot many times faster than the YAML parser. */
    private static List<ManifestDocument> readJsonOrYaml(String file, String text) {
        try (JsonParser parser = STRICT.createParser(text)) {
            var documents = new ArrayList<ManifestDocument>();
            while (parser.nextToken() != null) {
                JsonLocation start = parser.currentTokenLocation();
                if (!(Json.MAPPER.readTree(parser) instanceof ObjectNode object)) {
                    throw new CommandException(
                            file + ":" + start.getLineNr() + ": expected an object with an apiVersion and a kind");
                }
                documents.add(new ManifestDocument(
                        file,
                        object,
                        pointer -> start.getLineNr()
                                - 1
                                + lineInJson(text.substring((int) start.getCharOffset()), pointer)));
            }
            return documents;
        } catch (JsonProcessingException e) {
            if (file.endsWith(".json")) {
                throw new CommandException(
                        file + ":"
                                + (e.getLocation() == null ? 1 : e.getLocation().getLineNr())
                                + ": it is not valid JSON: "
                                + e.getOriginalMessage().replaceFirst(": enable `.*", ""),
                        e);
            }
            return KubectlYaml.read(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int lineInJson(String text, String pointer) {
        try (JsonParser parser = Json.MAPPER.createParser(text)) {
            int line = 1;
            parser.nextToken();
            for (JsonPointer rest = JsonPointer.compile(pointer);
                    !rest.matches() && moveTo(parser, rest);
                    rest = rest.tail()) {
                line = parser.currentTokenLocation().getLineNr();
                if (parser.currentToken() == JsonToken.FIELD_NAME) {
                    parser.nextToken();
                }
            }
            return line;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Advances the parser from the start of an object or array to the field or element that the pointer's first segment
     * names. Returns whether it exists.
     */
    private static boolean moveTo(JsonParser parser, JsonPointer segment) throws IOException {
        if (!parser.currentToken().isStructStart()) {
            return false;
        }
        for (int index = 0; !parser.nextToken().isStructEnd(); index++) {
            boolean named = parser.currentToken() == JsonToken.FIELD_NAME;
            if (named ? segment.matchesProperty(parser.currentName()) : segment.matchesElement(index)) {
                return true;
            }
            if (named) {
                parser.nextToken();
            }
            parser.skipChildren();
        }
        return false;
    }

    private static void flattenLists(ManifestDocument document, List<ManifestDocument> into) {
        ObjectNode object = document.json();
        for (String field : List.of("apiVersion", "kind")) {
            if (object.path(field).asText("").isEmpty()) {
                throw document.errorAt("", field + " is missing");
            }
        }
        String kind = object.path("kind").asText();
        if (!kind.endsWith("List")) {
            Json.dropNulls(object);
            into.add(document);
            return;
        }
        if (object.hasNonNull("items") && !object.get("items").isArray()) {
            throw document.errorAt("/items", "items must be a list");
        }
        for (int index = 0; index < object.path("items").size(); index++) {
            String basePointer = "/items/" + index;
            if (!(object.path("items").get(index) instanceof ObjectNode item)) {
                throw document.errorAt(basePointer, "an item must be an object");
            }
            // The API server leaves kind and apiVersion out of the items of a typed list, such as a NodeList.
            if (!kind.equals("List") && !item.has("kind")) {
                item.put("kind", kind.substring(0, kind.length() - "List".length()))
                        .set("apiVersion", object.get("apiVersion"));
            }
            flattenLists(
                    new ManifestDocument(
                            document.file(),
                            item,
                            pointer -> document.lineOfPointer().applyAsInt(basePointer + pointer)),
                    into);
        }
    }
}
