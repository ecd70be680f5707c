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
        @JsonPropertyDescription(
                "When a run is due: five cron fields (minute, hour, day, month, weekday), a descriptor such"
                        + " as @daily, or @every with a duration.")
        @Required
        @Nullable
        String schedule,

        @JsonPropertyDescription("The time zone of the schedule, such as Europe/Paris. Defaults to UTC.") @Nullable
        String timeZone,

        @JsonPropertyDescription("How many seconds late a run may start. A run that is later is skipped.")
        @Min(0)
        @Nullable
        Long startingDeadlineSeconds,

        @JsonPropertyDescription(
                "What a run does while an earlier job is active. Allow starts beside that job, Forbid waits"
                        + " for it, and Replace deletes it.")
        @SchemaFrom(type = ConcurrencyPolicy.class)
        @Default("Allow")
        @Nullable
        String concurrencyPolicy,

        @JsonPropertyDescription("If true, no further runs start. Jobs that already exist carry on.")
        @Default("false")
        @Nullable
        Boolean suspend,

        @JsonPropertyDescription("The vcjob that each run creates.") @Required @Nullable
        CronJobTemplate jobTemplate,

        @JsonPropertyDescription("How many Completed jobs to keep. Older ones are deleted.")
        @Min(0)
        @Default("3")
        @Nullable
        Integer successfulJobsHistoryLimit,

        @JsonPropertyDescription(
                "How many Failed and Terminated jobs to keep, counted together. Older ones are deleted.")
        @Min(0)
        @Default("1")
        @Nullable
        Integer failedJobsHistoryLimit,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public CronJobSpec {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
