package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the controller reports of a flow. It is also the record of the steps whose jobs are gone. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobFlowStatus(
        @JsonPropertyDescription("The phase.") @Nullable FlowState state,
        @JsonPropertyDescription("Jobs that are Pending.") List<String> pendingJobs,
        @JsonPropertyDescription("Jobs that are Running.") List<String> runningJobs,
        @JsonPropertyDescription("Jobs that have Failed.") List<String> failedJobs,

        @JsonPropertyDescription("Jobs that have Completed.")
        List<String> completedJobs,

        @JsonPropertyDescription("Jobs that were Terminated, or deleted before their end.")
        List<String> terminatedJobs,

        @JsonPropertyDescription("Jobs that are new, restarting or suspended.")
        List<String> unKnowJobs,

        @JsonPropertyDescription("The history of each job.") List<StepHistory> jobStatusList,

        @JsonPropertyDescription("The latest state of each job, by its name.")
        Map<String, StepCondition> conditions,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobFlowStatus {
        pendingJobs = WireValues.listOrEmpty(pendingJobs);
        runningJobs = WireValues.listOrEmpty(runningJobs);
        failedJobs = WireValues.listOrEmpty(failedJobs);
        completedJobs = WireValues.listOrEmpty(completedJobs);
        terminatedJobs = WireValues.listOrEmpty(terminatedJobs);
        unKnowJobs = WireValues.listOrEmpty(unKnowJobs);
        jobStatusList = WireValues.listOrEmpty(jobStatusList);
        conditions = WireValues.mapOrEmpty(conditions);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
