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
        @JsonPropertyDescription("Name of the cluster.") @Nullable
        String name,

        @JsonPropertyDescription("Its share of the jobs.") @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int weight,

        @JsonPropertyDescription("Its size.") Map<String, Quantity> capacity,
        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public ExtendCluster {
        capacity = WireValues.mapOrEmpty(capacity);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
