package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The steps of a flow. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobFlowSpec(
        @JsonPropertyDescription("The steps of the flow. Each step runs one vcjob, named FLOW-STEP.")
        List<FlowStep> flows,

        @JsonPropertyDescription(
                "Whether the flow's jobs are kept (retain, the default) or deleted (delete) once the flow has"
                        + " succeeded.")
        @SchemaFrom(type = RetainPolicy.class)
        @Nullable
        String jobRetainPolicy,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobFlowSpec {
        flows = WireValues.listOrEmpty(flows);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
