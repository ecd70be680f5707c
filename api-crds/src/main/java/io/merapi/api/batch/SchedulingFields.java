package io.merapi.api.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The fields of a job that say where it runs and with what: its queue, its resources and its placement rules. They may be
 * edited until the job {@linkplain JobProgress#hasStarted starts}.
 */
public final class SchedulingFields {
    private static final List<JsonPointer> OF_TEMPLATE = Stream.of(
                    "/spec/resources",
                    "/spec/resourceClaims",
                    "/spec/nodeName",
                    "/spec/nodeSelector",
                    "/spec/affinity",
                    "/spec/tolerations",
                    "/spec/topologySpreadConstraints",
                    "/metadata/annotations/" + Keys.GPU_KINDS.replace("/", "~1"),
                    "/metadata/labels/" + Keys.GPU_KIND.replace("/", "~1"))
            .map(JsonPointer::compile)
            .toList();

    private static final Set<String> QUANTITY_MAPS = Set.of("requests", "limits");

    /** Maps in which an entry means something even when its value is empty. */
    private static final Set<String> LABEL_MAPS = Set.of("nodeSelector", "matchLabels");

    private SchedulingFields() {}

    /** Removes these fields from a job's spec. */
    public static void removeFrom(ObjectNode spec) {
        spec.remove(List.of("queue", "networkTopology"));
        for (JsonNode task : spec.path("tasks")) {
            JsonNode template = task.path("template");
            for (JsonPointer field : fieldsOf(template)) {
                if (template.at(field.head()) instanceof ObjectNode parent) {
                    parent.remove(field.last().getMatchingProperty());
                }
            }
        }
    }

    /**
     * A digest of these fields, which is the value of {@link Keys#SPEC_REVISION}. It does not depend on how a client
     * serializes the job. Stored pods have it, so the way that it is computed must not change.
     */
    public static String revision(JobSpec spec) {
        var text = new StringBuilder(spec.queueOrDefault());
        if (spec.networkTopology() != null) {
            text.append(canonical("", "", Json.MAPPER.valueToTree(spec.networkTopology())));
        }
        for (Task task : spec.tasks()) {
            text.append('\n');
            JsonNode template = task.template() == null ? Json.object() : task.template();
            for (JsonPointer field : fieldsOf(template)) {
                String value = canonical("", field.last().getMatchingProperty(), template.at(field));
                if (!value.isEmpty() && !value.equals("{}")) {
                    text.append(field).append(value);
                }
            }
        }
        UUID digest = UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
        return HexFormat.of().toHexDigits(digest.getLeastSignificantBits());
    }

    private static List<JsonPointer> fieldsOf(JsonNode template) {
        var fields = new ArrayList<>(OF_TEMPLATE);
        for (String list : List.of("containers", "initContainers")) {
            for (int i = 0; i < template.path("spec").path(list).size(); i++) {
                fields.add(JsonPointer.compile("/spec/" + list + "/" + i + "/resources"));
            }
        }
        return fields;
    }

    /** Empty for a value that Go clients leave out. An empty selector is not one: it selects everything. */
    private static String canonical(String parent, String name, JsonNode value) {
        if (value.isObject()) {
            var entries = new TreeMap<String, String>();
            value.forEachEntry((key, child) -> entries.put(key, canonical(name, key, child)));
            entries.values().removeIf(child -> child.isEmpty() && !LABEL_MAPS.contains(name));
            return entries.isEmpty() && (QUANTITY_MAPS.contains(name) || LABEL_MAPS.contains(name))
                    ? ""
                    : entries.toString();
        }
        if (value.isArray()) {
            return value.isEmpty()
                    ? ""
                    : value.valueStream()
                            .map(item -> canonical(parent, name, item))
                            .collect(Collectors.joining(",", "[", "]"));
        }
        if (value.asText("").isEmpty()) {
            return "";
        }
        try {
            return QUANTITY_MAPS.contains(parent)
                    ? Quantities.parse(value.asText()).stripTrailingZeros().toString()
                    : value.toString();
        } catch (IllegalArgumentException notAQuantity) {
            return value.toString();
        }
    }
}
