package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A flow's phase. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record FlowState(
        @JsonPropertyDescription("The phase of the flow. Succeed and Failed are final.")
        @SchemaFrom(type = FlowPhase.class)
        @Nullable
        String phase,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public FlowState {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
