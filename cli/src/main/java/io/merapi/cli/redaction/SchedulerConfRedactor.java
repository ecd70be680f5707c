package io.merapi.cli.redaction;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** Removes the metrics section, which may hold credentials, from a volcano-scheduler.conf. */
final class SchedulerConfRedactor {
    private static final String METRICS = "metrics";

    private SchedulerConfRedactor() {}

    static String redact(String text) {
        for (JsonNode conf : BoundedYaml.compose(text).stream()
                .map(SchedulerConfRedactor::toJson)
                .toList()) {
            if (conf.findValue(METRICS) != null) {
                dropMetrics(conf);
                return Json.text(conf);
            }
        }
        return text;
    }

    /** Converts as the scheduler reads the file: YAML tags are ignored, and of two equal keys the later wins. */
    private static JsonNode toJson(Node yaml) {
        return switch (yaml) {
            case MappingNode mapping -> {
                ObjectNode object = Json.object();
                mapping.getValue()
                        .forEach(entry ->
                                object.set(((ScalarNode) entry.getKeyNode()).getValue(), toJson(entry.getValueNode())));
                yield object;
            }
            case SequenceNode list ->
                Json.MAPPER
                        .createArrayNode()
                        .addAll(list.getValue().stream()
                                .map(SchedulerConfRedactor::toJson)
                                .toList());
            default ->
                BoundedYaml.isNull(yaml) ? Json.MAPPER.nullNode() : TextNode.valueOf(((ScalarNode) yaml).getValue());
        };
    }

    /** Removes the key at any depth, because a YAML merge key can lift a nested one to the top. */
    private static void dropMetrics(JsonNode node) {
        if (node instanceof ObjectNode object) {
            object.remove(METRICS);
        }
        node.forEach(SchedulerConfRedactor::dropMetrics);
    }
}
