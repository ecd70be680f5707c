package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import java.util.Map;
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

        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    /** The schema adds these, and a minPartitions of 0, to every patch, so they cannot be told from no choice. */
    private static final Map<String, String> SCHEMA_DEFAULTS = Map.of("queue", Keys.DEFAULT_QUEUE, "maxRetry", "3");

    ObjectNode applyTo(ObjectNode spec) {
        if (jobSpec != null) {
            ObjectNode changes = jobSpec.deepCopy();
            changes.properties()
                    .removeIf(field -> field.getValue().asText().equals(SCHEMA_DEFAULTS.get(field.getKey())));
            // A job's minAvailable of 0 means not set, so the template's stands.
            if (changes.path("minAvailable").asInt() == 0) {
                changes.remove("minAvailable");
            }
            for (JsonNode task : changes.path("tasks")) {
                if (task.path("partitionPolicy") instanceof ObjectNode partitions
                        && partitions.path("minPartitions").asInt() == 0) {
                    partitions.remove("minPartitions");
                }
            }
            new JobSpecMerger().merge(spec, changes);
        }
        return spec;
    }
}
