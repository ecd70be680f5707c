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
        @JsonPropertyDescription("Only an Open queue takes work.") @SchemaFrom(type = QueueState.class) @Nullable
        String state,

        @JsonPropertyDescription("What the pods of this queue and of those below it use.")
        Map<String, Quantity> allocated,

        @JsonPropertyDescription("Groups in phase Pending.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int pending,

        @JsonPropertyDescription("Groups in phase Inqueue.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int inqueue,

        @JsonPropertyDescription("Groups in phase Running.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("Groups in phase Completed.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int completed,

        @JsonPropertyDescription("Groups in phase Unknown.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int unknown,

        @JsonPropertyDescription("Not written.") @Nullable QueueStatusReservation reservation,
        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public QueueStatus {
        allocated = WireValues.mapOrEmpty(allocated);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
