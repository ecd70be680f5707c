package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Min;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the scheduler reports of a group. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PodGroupStatus(
        @JsonPropertyDescription("Pending until admitted to the queue, Inqueue until the minimum is bound.")
        @SchemaFrom(type = PodGroupPhase.class)
        @Nullable
        String phase,

        @JsonPropertyDescription("Pods in phase Running.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("Pods in phase Succeeded.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int succeeded,

        @JsonPropertyDescription("Pods in phase Failed.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int failed,

        @JsonPropertyDescription("Whether the group is placed, and why not.")
        List<PodGroupCondition> conditions,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PodGroupStatus {
        conditions = WireValues.listOrEmpty(conditions);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
