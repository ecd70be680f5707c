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
        @JsonPropertyDescription(
                "The group is Pending until it is enqueued, Inqueue until its minimum is bound, then Running,"
                        + " and at last Completed. Unknown means that only part of its minimum is on nodes.")
        @SchemaFrom(type = PodGroupPhase.class)
        @Nullable
        String phase,

        @JsonPropertyDescription("The number of pods in the phase Running.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("The number of pods in the phase Succeeded.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int succeeded,

        @JsonPropertyDescription("The number of pods in the phase Failed.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int failed,

        @JsonPropertyDescription("Whether the group is scheduled, and if it is not, why.")
        List<PodGroupCondition> conditions,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PodGroupStatus {
        conditions = WireValues.listOrEmpty(conditions);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
