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

/**
 * A JobFlow step's changes to its JobTemplate. They stay raw JSON, so that an explicit zero differs from an absent
 * field.
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record StepPatch(
        @JsonPropertyDescription("A partial vcjob spec to merge into the template. Tasks and containers merge by name."
                + " Environment variables and a pod's volumes are replaced by name. Other lists are replaced"
                + " whole.")
        @SchemaFrom(type = JobSpec.class)
        @Nullable
        ObjectNode jobSpec,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public StepPatch {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    /** The CRD schema adds these defaults, and minPartitions: 0, to every patch, so they are treated as unset. */
    private static final Map<String, String> SCHEMA_DEFAULTS = Map.of("queue", Keys.DEFAULT_QUEUE, "maxRetry", "3");

    ObjectNode applyTo(ObjectNode spec) {
        if (jobSpec != null) {
            ObjectNode changes = jobSpec.deepCopy();
            changes.properties()
                    .removeIf(field -> field.getValue().asText().equals(SCHEMA_DEFAULTS.get(field.getKey())));
            // minAvailable: 0 means unset on a job, so the template's value is kept.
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
