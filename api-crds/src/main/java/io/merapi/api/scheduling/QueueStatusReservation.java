package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;

/** A queue's status.reservation. It is in Volcano's schema, and is never written. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record QueueStatusReservation(
        @JsonPropertyDescription("The names of reserved nodes. Merapi never writes them.")
        List<String> nodes,

        @JsonPropertyDescription("The reserved amounts. Merapi never writes them.")
        Map<String, Quantity> resource,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public QueueStatusReservation {
        nodes = WireValues.listOrEmpty(nodes);
        resource = WireValues.mapOrEmpty(resource);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
