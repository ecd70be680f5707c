package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Min;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The controller writes the count. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record HyperNodeStatus(
        @JsonPropertyDescription("The number of existing nodes in this HyperNode and in the HyperNodes below it.")
        @Min(0)
        @Nullable
        Long nodeCount,

        @JsonPropertyDescription("Exists for compatibility with Volcano. Merapi never writes it.")
        List<HyperNodeCondition> conditions,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public HyperNodeStatus {
        conditions = WireValues.listOrEmpty(conditions);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
