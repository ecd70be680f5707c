package io.merapi.api.flow;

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

/** The phase history of one job of a JobFlow. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record StepHistory(
        @JsonPropertyDescription("The name of the job.") @Nullable
        String name,

        @JsonPropertyDescription("The phase of the job.") @Nullable
        String state,

        @JsonPropertyDescription("When the job was created.") @Nullable
        String startTimestamp,

        @JsonPropertyDescription("When the job ended.") @Nullable
        String endTimestamp,

        @JsonPropertyDescription("How many retries the job has spent.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int restartCount,

        @JsonPropertyDescription("The job's latest phases, at most 20, newest last.")
        List<PhaseSpan> runningHistories,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public StepHistory {
        runningHistories = WireValues.listOrEmpty(runningHistories);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
