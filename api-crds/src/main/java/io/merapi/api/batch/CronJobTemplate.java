package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The job of each run of a CronJob. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record CronJobTemplate(
        @JsonPropertyDescription("The labels and annotations of each job.") @Nullable
        TemplateMetadata metadata,

        @JsonPropertyDescription("The spec of each job. It has the same fields as the spec of a vcjob.") @Nullable
        JobSpec spec,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public CronJobTemplate {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
