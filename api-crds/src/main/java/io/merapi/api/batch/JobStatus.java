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
        @JsonPropertyDescription("The phase, and why the job is in it.") @Nullable
        JobState state,

        @JsonPropertyDescription("Copy of spec.minAvailable.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int minAvailable,

        @JsonPropertyDescription("Pods in phase Pending.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int pending,

        @JsonPropertyDescription("Pods in phase Running.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int running,

        @JsonPropertyDescription("Pods in phase Succeeded.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int succeeded,

        @JsonPropertyDescription("Pods in phase Failed.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int failed,

        @JsonPropertyDescription("Pods being deleted.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int terminating,

        @JsonPropertyDescription("Pods in phase Unknown.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int unknown,

        @JsonPropertyDescription("Pod counts of each task.") Map<String, TaskCounts> taskStatusCount,

        @JsonPropertyDescription("Rises each time all pods of the job are stopped.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int version,

        @JsonPropertyDescription("Restarts so far.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int retryCount,

        @JsonPropertyDescription("How long the job ran.") @Nullable
        String runningDuration,

        @JsonPropertyDescription("What the controller made for the job and must remember of it.")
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
