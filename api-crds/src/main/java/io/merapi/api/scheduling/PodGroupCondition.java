package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Whether a group is placed, and why not. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PodGroupCondition(
        @JsonPropertyDescription("Scheduled or Unschedulable.") @Nullable
        String type,

        @JsonPropertyDescription("True or False.") @Nullable String status,

        @JsonPropertyDescription("Identifies the decision that set the condition.") @Nullable
        String transitionID,

        @JsonPropertyDescription("When the condition was set.") @Nullable
        String lastTransitionTime,

        @JsonPropertyDescription("The cause, in one word.") @Nullable
        String reason,

        @JsonPropertyDescription("The cause, in full.") @Nullable
        String message,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PodGroupCondition {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public static final String SCHEDULED = "Scheduled";
    public static final String UNSCHEDULABLE = "Unschedulable";

    /** Whether this is a condition of that type, and in force. */
    public boolean isTrue(String wanted) {
        return wanted.equals(type) && "True".equals(status);
    }
}
