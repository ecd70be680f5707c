package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** When to run, and what. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record CronJobSpec(
        @JsonPropertyDescription("Five cron fields, a descriptor such as @daily, or @every and a duration.")
        @Required
        @Nullable
        String schedule,

        @JsonPropertyDescription("The time zone of the schedule, such as Europe/Paris. Defaults to UTC.") @Nullable
        String timeZone,

        @JsonPropertyDescription("A run that is later than this many seconds is skipped.") @Min(0) @Nullable
        Long startingDeadlineSeconds,

        @JsonPropertyDescription(
                "While a run is active, whether the next one starts beside it, waits for it or replaces it.")
        @SchemaFrom(type = ConcurrencyPolicy.class)
        @Default("Allow")
        @Nullable
        String concurrencyPolicy,

        @JsonPropertyDescription("Starts no further runs.") @Default("false") @Nullable
        Boolean suspend,

        @JsonPropertyDescription("The job of each run.") @Required @Nullable
        CronJobTemplate jobTemplate,

        @JsonPropertyDescription("Completed jobs to keep.") @Min(0) @Default("3") @Nullable
        Integer successfulJobsHistoryLimit,

        @JsonPropertyDescription("Failed and Terminated jobs to keep.") @Min(0) @Default("1") @Nullable
        Integer failedJobsHistoryLimit,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public CronJobSpec {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
