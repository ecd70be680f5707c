package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobSpec;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Changes to a template. They stay raw JSON, so that a stated zero differs from none. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record StepPatch(
        @JsonPropertyDescription(
                "Merged into the template. Tasks, containers, env and pod volumes merge by name; other lists are replaced.")
        @SchemaFrom(type = JobSpec.class)
        @Nullable
        ObjectNode jobSpec,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public StepPatch {

        otherFields = Wire.map(otherFields);
    }

    private static final Set<String> MERGED_BY_NAME = Set.of("tasks", "containers", "initContainers", "env", "volumes");

    /** The schema adds these, and a minPartitions of 0, to every patch, so they cannot be told from no choice. */
    private static final Map<String, String> SCHEMA_DEFAULTS = Map.of("queue", Keys.DEFAULT_QUEUE, "maxRetry", "3");

    ObjectNode applyTo(ObjectNode spec) {
        if (jobSpec != null) {
            ObjectNode stated = jobSpec.deepCopy();
            stated.properties()
                    .removeIf(field -> field.getValue().asText().equals(SCHEMA_DEFAULTS.get(field.getKey())));
            for (JsonNode task : stated.path("tasks")) {
                if (task.path("partitionPolicy") instanceof ObjectNode partitions
                        && partitions.path("minPartitions").asInt() == 0) {
                    partitions.remove("minPartitions");
                }
            }
            merge(spec, stated);
        }
        return spec;
    }

    private static void merge(ObjectNode base, JsonNode changes) {
        changes.forEachEntry((name, value) -> {
            JsonNode old = base.path(name);
            if (value.isObject() && old instanceof ObjectNode fields) {
                merge(fields, value);
            } else if (MERGED_BY_NAME.contains(name) && old instanceof ArrayNode items && allNamed(value)) {
                value.forEach(item -> mergeItem(items, item, name.equals("env") || name.equals("volumes")));
            } else {
                base.set(name, value);
            }
        });
    }

    private static boolean allNamed(JsonNode items) {
        return items.isArray() && items.valueStream().allMatch(item -> item.hasNonNull("name"));
    }

    /** A variable or a volume has one source, so it is replaced {@code whole}. */
    private static void mergeItem(ArrayNode items, JsonNode item, boolean whole) {
        for (JsonNode candidate : items) {
            if (candidate instanceof ObjectNode old && old.path("name").equals(item.get("name"))) {
                merge(whole ? old.removeAll() : old, item);
                return;
            }
        }
        items.add(item);
    }
}
