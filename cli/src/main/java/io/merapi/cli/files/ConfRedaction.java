package io.merapi.cli.files;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** The part of {@link Redaction} for the scheduler's configuration. */
final class ConfRedaction {
    private static final String METRICS = "metrics";

    private ConfRedaction() {}

    static String of(String text) {
        for (JsonNode conf :
                BoundedYaml.compose(text).stream().map(ConfRedaction::json).toList()) {
            if (conf.findValue(METRICS) != null) {
                dropMetrics(conf);
                return Json.text(conf);
            }
        }
        return text;
    }

    /** As the scheduler reads it: tags mean nothing, and of two equal keys the later counts. */
    private static JsonNode json(Node yaml) {
        return switch (yaml) {
            case MappingNode mapping -> {
                ObjectNode object = Json.object();
                mapping.getValue()
                        .forEach(entry ->
                                object.set(((ScalarNode) entry.getKeyNode()).getValue(), json(entry.getValueNode())));
                yield object;
            }
            case SequenceNode list ->
                Json.MAPPER
                        .createArrayNode()
                        .addAll(list.getValue().stream()
                                .map(ConfRedaction::json)
                                .toList());
            default ->
                BoundedYaml.isNull(yaml) ? Json.MAPPER.nullNode() : TextNode.valueOf(((ScalarNode) yaml).getValue());
        };
    }

    /** At any depth, since a merge key can bring them in. */
    private static void dropMetrics(JsonNode part) {
        if (part instanceof ObjectNode object) {
            object.remove(METRICS);
        }
        part.forEach(ConfRedaction::dropMetrics);
    }
}
