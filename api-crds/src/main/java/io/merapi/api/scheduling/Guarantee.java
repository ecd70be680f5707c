package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.Map;

/** The resources that are kept for one queue, and that no other queue may use. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record Guarantee(
        @JsonPropertyDescription("The amount of each resource to keep free for the queue.")
        Map<String, Quantity> resource,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public Guarantee {
        resource = WireValues.mapOrEmpty(resource);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
