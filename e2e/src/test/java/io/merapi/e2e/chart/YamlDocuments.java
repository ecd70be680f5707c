package io.merapi.e2e.chart;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** The documents of a multi-document YAML text, as JSON trees. */
record YamlDocuments(List<JsonNode> all) {
    private static final YAMLMapper YAML = new YAMLMapper();

    static YamlDocuments of(String yaml) {
        try (var documents = YAML.readerFor(JsonNode.class).<JsonNode>readValues(YAML.createParser(yaml))) {
            var all = new ArrayList<JsonNode>();
            documents.forEachRemaining(all::add);
            return new YamlDocuments(
                    all.stream().filter(JsonNode::isContainerNode).toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static JsonNode parse(String yaml) {
        try {
            return YAML.readTree(yaml);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<JsonNode> ofKind(String kind) {
        return all.stream()
                .filter(object -> object.path("kind").asText().equals(kind))
                .toList();
    }

    JsonNode get(String kind, String name) {
        return ofKind(kind).stream()
                .filter(object -> object.at("/metadata/name").asText().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("there is no " + kind + " " + name));
    }
}
