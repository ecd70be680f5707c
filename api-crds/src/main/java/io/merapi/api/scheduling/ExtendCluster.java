package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Another cluster that takes a queue's jobs. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ExtendCluster(
        @JsonPropertyDescription("The name of the other cluster. It has no effect.") @Nullable
        String name,

        @JsonPropertyDescription("The other cluster's share of the jobs. It has no effect.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int weight,

        @JsonPropertyDescription("The resources of the other cluster. They have no effect.")
        Map<String, Quantity> capacity,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public ExtendCluster {
        capacity = WireValues.mapOrEmpty(capacity);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
