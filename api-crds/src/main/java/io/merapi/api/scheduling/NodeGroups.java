package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;

/** Values of the node label volcano.sh/nodegroup-name. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record NodeGroups(
        @JsonPropertyDescription("The node groups for which the rule is a requirement.")
        List<String> requiredDuringSchedulingIgnoredDuringExecution,

        @JsonPropertyDescription("The node groups for which the rule is only a preference.")
        List<String> preferredDuringSchedulingIgnoredDuringExecution,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public NodeGroups {
        requiredDuringSchedulingIgnoredDuringExecution =
                WireValues.listOrEmpty(requiredDuringSchedulingIgnoredDuringExecution);
        preferredDuringSchedulingIgnoredDuringExecution =
                WireValues.listOrEmpty(preferredDuringSchedulingIgnoredDuringExecution);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
