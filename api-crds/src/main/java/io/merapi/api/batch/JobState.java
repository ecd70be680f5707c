package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's phase, and the reason for it. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobState(
        @JsonPropertyDescription(
                "The phase of the job. Completed, Failed and Terminated are final. A suspended job is" + " Aborted.")
        @SchemaFrom(type = JobPhase.class)
        @Nullable
        String phase,

        @JsonPropertyDescription("Why the job is in this phase, as one word, such as NotEnoughResources.") @Nullable
        String reason,

        @JsonPropertyDescription("Why the job is in this phase, as a sentence.") @Nullable
        String message,

        @JsonPropertyDescription("When the phase began.") @Nullable
        String lastTransitionTime,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobState {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
