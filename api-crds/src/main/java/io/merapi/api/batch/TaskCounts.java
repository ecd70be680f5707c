package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;

/** The number of a task's pods in each phase. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record TaskCounts(
        @JsonPropertyDescription("The number of the task's pods in each pod phase.")
        Map<String, Integer> phase,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public TaskCounts {
        phase = WireValues.mapOrEmpty(phase);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
