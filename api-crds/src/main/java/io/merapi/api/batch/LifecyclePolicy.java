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
                "AbortJob, RestartJob, RestartTask, RestartPod, RestartPartition, TerminateJob, CompleteJob or ResumeJob.")
        @Nullable
        String action,

        @JsonPropertyDescription("The event to react to; * is any.") @SchemaFrom(type = JobEvent.class) @Nullable
        String event,

        @JsonPropertyDescription("More events to react to.") @SchemaFrom(type = JobEvent[].class)
        List<String> events,

        @JsonPropertyDescription("A container exit code to react to, in place of events.") @Nullable
        Integer exitCode,

        @JsonPropertyDescription("Delay before the action, such as 90s.") @Nullable
        String timeout,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public LifecyclePolicy {
        events = WireValues.listOrEmpty(events);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
