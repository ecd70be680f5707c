package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;

/** What the controller reports of a template. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobTemplateStatus(
        @JsonPropertyDescription("The names of the existing jobs that were made from this template.")
        List<String> jobDependsOnList,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobTemplateStatus {
        jobDependsOnList = WireValues.listOrEmpty(jobDependsOnList);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
