package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the controller reports of a CronJob. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record CronJobStatus(
        @JsonPropertyDescription("The jobs that have neither ended nor been suspended.")
        List<ObjectReference> active,

        @JsonPropertyDescription("When the latest run was due.") @Nullable
        String lastScheduleTime,

        @JsonPropertyDescription("When the latest Completed job ended.") @Nullable
        String lastSuccessfulTime,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public CronJobStatus {
        active = WireValues.listOrEmpty(active);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
