package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Min;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The controller writes the state, and the scheduler what is allocated. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record QueueStatus(
        @JsonPropertyDescription(
                "Whether the queue takes new jobs, which it does while it is Open. A queue that has been"
                        + " closed is Closing until its last PodGroup is gone.")
        @SchemaFrom(type = QueueState.class)
        @Nullable
        String state,

        @JsonPropertyDescription("The resources that the pods of this queue, and of the queues below it, use.")
        Map<String, Quantity> allocated,

        @JsonPropertyDescription("The number of the queue's PodGroups in the phase Pending.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int pending,

        @JsonPropertyDescription("The number of the queue's PodGroups in the phase Inqueue.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int inqueue,

        @JsonPropertyDescription("The number of the queue's PodGroups in the phase Running.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("The number of the queue's PodGroups in the phase Completed.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int completed,

        @JsonPropertyDescription("The number of the queue's PodGroups in the phase Unknown.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int unknown,

        @JsonPropertyDescription("Exists for compatibility with Volcano. Merapi never writes it.") @Nullable
        QueueStatusReservation reservation,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public QueueStatus {
        allocated = WireValues.mapOrEmpty(allocated);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
