package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An action, and the events or the exit code that trigger it. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record LifecyclePolicy(
        @JsonPropertyDescription(
                "What to do: AbortJob, RestartJob, RestartTask, RestartPod, RestartPartition, TerminateJob,"
                        + " CompleteJob or ResumeJob.")
        @Nullable
        String action,

        @JsonPropertyDescription("The event that triggers the action. An asterisk matches every event.")
        @SchemaFrom(type = JobEvent.class)
        @Nullable
        String event,

        @JsonPropertyDescription("Several events, any one of which triggers the action.")
        @SchemaFrom(type = JobEvent[].class)
        List<String> events,

        @JsonPropertyDescription(
                "Triggers the action when a pod fails and one of its containers has this exit code. Give"
                        + " either this or events.")
        @Nullable
        Integer exitCode,

        @JsonPropertyDescription(
                "How long to wait before the action, such as 90s. The action is cancelled if its cause goes"
                        + " away meanwhile.")
        @Nullable
        String timeout,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public LifecyclePolicy {
        events = WireValues.listOrEmpty(events);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
