package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A time that a job spent in one phase. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PhaseSpan(
        @JsonPropertyDescription("When the job entered the phase.") @Nullable
        String startTimestamp,

        @JsonPropertyDescription("When the job left the phase.") @Nullable
        String endTimestamp,

        @JsonPropertyDescription("The name of the phase.") @Nullable
        String state,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PhaseSpan {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
