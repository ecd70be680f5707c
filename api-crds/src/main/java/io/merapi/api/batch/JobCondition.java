package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Required;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One phase that a job went through. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobCondition(
        @JsonPropertyDescription("The name of the phase, such as Running.") @Required @Nullable
        String status,

        @JsonPropertyDescription("When the phase began.") @Nullable
        String lastTransitionTime,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobCondition {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
