package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a step waits for. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record StepDependencies(
        @JsonPropertyDescription("The names of the steps whose jobs must have Completed.")
        List<String> targets,

        @JsonPropertyDescription(
                "Probes of other steps. Merapi accepts them and never runs them, so they do not delay the" + " step.")
        @Nullable
        Probes probe,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public StepDependencies {
        targets = WireValues.listOrEmpty(targets);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
