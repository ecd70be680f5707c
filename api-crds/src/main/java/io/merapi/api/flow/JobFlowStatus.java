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
        @JsonPropertyDescription("The state of the flow as a whole.") @Nullable
        FlowState state,

        @JsonPropertyDescription("The names of the jobs that are Pending.")
        List<String> pendingJobs,

        @JsonPropertyDescription("The names of the jobs that are Running.")
        List<String> runningJobs,

        @JsonPropertyDescription("The names of the jobs that have Failed.")
        List<String> failedJobs,

        @JsonPropertyDescription("The names of the jobs that have Completed.")
        List<String> completedJobs,

        @JsonPropertyDescription("The names of the jobs that were Terminated, or were deleted before they ended.")
        List<String> terminatedJobs,

        @JsonPropertyDescription("The names of the jobs that are new, restarting or suspended.")
        List<String> unKnowJobs,

        @JsonPropertyDescription("The history of each job of the flow.")
        List<StepHistory> jobStatusList,

        @JsonPropertyDescription("The latest state of each job, by the job's name.")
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
