package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import io.merapi.api.batch.TaskCounts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The latest state of one job of a flow. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record StepCondition(
        @JsonPropertyDescription("The phase of the job.") @Nullable
        String phase,

        @JsonPropertyDescription("When the job was created.") @Nullable
        String createTime,

        @JsonPropertyDescription("How long the job ran.") @Nullable
        String runningDuration,

        @JsonPropertyDescription("The pod counts of each task, by the task's name.")
        Map<String, TaskCounts> taskStatusCount,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public StepCondition {
        taskStatusCount = WireValues.mapOrEmpty(taskStatusCount);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
