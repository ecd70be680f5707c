package io.merapi.api.batch;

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

/** What the controller reports of a job. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobStatus(
        @JsonPropertyDescription("The job's phase, and why the job is in that phase.") @Nullable
        JobState state,

        @JsonPropertyDescription("A copy of spec.minAvailable.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int minAvailable,

        @JsonPropertyDescription("The number of pods in the phase Pending.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int pending,

        @JsonPropertyDescription("The number of pods in the phase Running.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("The number of pods that have succeeded.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int succeeded,

        @JsonPropertyDescription("The number of pods that have failed.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int failed,

        @JsonPropertyDescription("The number of pods that are being deleted.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int terminating,

        @JsonPropertyDescription("The number of pods in the phase Unknown.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int unknown,

        @JsonPropertyDescription("The pod counts of each task, by the task's name.")
        Map<String, TaskCounts> taskStatusCount,

        @JsonPropertyDescription("Rises by one each time that the whole job is stopped or restarted.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int version,

        @JsonPropertyDescription(
                "How many retries the job has spent. A restart after a disruption, such as a drain or a"
                        + " preemption, spends none.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int retryCount,

        @JsonPropertyDescription(
                "How long the job ran in all, without the time that it waited or was suspended. It is set when the job ends.")
        @Nullable
        String runningDuration,

        @JsonPropertyDescription("The controller's record of the job: the objects that it created, the pods that have"
                + " finished, the timers that run, and the history of its runs. Do not edit it.")
        Map<String, String> controlledResources,

        @JsonPropertyDescription("The phases that the job went through, newest last.")
        List<JobCondition> conditions,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobStatus {
        taskStatusCount = WireValues.mapOrEmpty(taskStatusCount);
        controlledResources = WireValues.mapOrEmpty(controlledResources);
        conditions = WireValues.listOrEmpty(conditions);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
