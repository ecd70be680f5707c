package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The node groups that a queue uses and avoids. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record QueueAffinity(
        @JsonPropertyDescription("The node groups that the queue's pods must use, or prefer.") @Nullable
        NodeGroups nodeGroupAffinity,

        @JsonPropertyDescription("The node groups that the queue's pods must not use, or prefer to avoid.") @Nullable
        NodeGroups nodeGroupAntiAffinity,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public QueueAffinity {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
