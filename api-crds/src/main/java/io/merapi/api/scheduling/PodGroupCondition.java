package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A condition of a PodGroup, which says whether it is scheduled, and if not, why. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PodGroupCondition(
        @JsonPropertyDescription("The type of the condition: Scheduled or Unschedulable.") @Nullable
        String type,

        @JsonPropertyDescription("Whether the condition holds: True or False.") @Nullable
        String status,

        @JsonPropertyDescription("Identifies the decision that set the condition.") @Nullable
        String transitionID,

        @JsonPropertyDescription("When the condition was set.") @Nullable
        String lastTransitionTime,

        @JsonPropertyDescription("Why the condition holds, as one word, such as NotEnoughResources.") @Nullable
        String reason,

        @JsonPropertyDescription("Why the condition holds, as a sentence.") @Nullable
        String message,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PodGroupCondition {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public static final String SCHEDULED = "Scheduled";
    public static final String UNSCHEDULABLE = "Unschedulable";

    /** Whether the condition has this type and the status True. */
    public boolean isTrue(String wanted) {
        return wanted.equals(type) && "True".equals(status);
    }
}
