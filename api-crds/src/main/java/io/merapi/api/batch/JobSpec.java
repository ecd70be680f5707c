package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.NetworkTopology;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The spec of a job. The accessors apply the defaults again, because the job may never have passed the webhook. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobSpec(
        @JsonPropertyDescription("Scheduler of the pods whose template names none. Defaults to volcano.")
        @Size(max = 63)
        @Nullable
        String schedulerName,

        @JsonPropertyDescription(
                "Pods that must be placed together, and must succeed. Defaults to the sum of the tasks' minimums.")
        @Min(0)
        @Nullable
        Integer minAvailable,

        @JsonPropertyDescription("The job completes as soon as this many pods have succeeded.") @Min(1) @Nullable
        Integer minSuccess,

        @JsonPropertyDescription("Queue whose share the job uses.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Default(Keys.DEFAULT_QUEUE)
        @Nullable
        String queue,

        @JsonPropertyDescription("Priority of the job, and of the pods whose template names none.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Nullable
        String priorityClassName,

        @JsonPropertyDescription("The job fails once it has been restarted this often.") @Min(0) @Default("3") @Nullable
        Integer maxRetry,

        @JsonPropertyDescription("Seconds after which a finished job is deleted. Unset keeps it.") @Min(0) @Nullable
        Integer ttlSecondsAfterFinished,

        @JsonPropertyDescription("The sets of like pods that make up the job.") @Size(min = 1)
        List<Task> tasks,

        @JsonPropertyDescription("Reactions to events in any task, tried after the task's own.")
        List<LifecyclePolicy> policies,

        @JsonPropertyDescription("Job plugins by name, each with its arguments.")
        Map<String, List<String>> plugins,

        @JsonPropertyDescription("Persistent volume claims to mount in every pod.")
        List<JobVolume> volumes,

        @JsonPropertyDescription("How far apart in the network the pods may be.") @Nullable
        NetworkTopology networkTopology,

        @JsonPropertyDescription("Expected run time, such as 1h30m.") @Nullable
        String runningEstimate,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobSpec {
        tasks = WireValues.listOrEmpty(tasks);
        policies = WireValues.listOrEmpty(policies);
        plugins = WireValues.mapOrEmpty(plugins);
        volumes = WireValues.listOrEmpty(volumes);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public String queueOrDefault() {
        return WireValues.textOr(queue, Keys.DEFAULT_QUEUE);
    }

    public long totalReplicas() {
        return tasks.stream().mapToLong(Task::replicas).sum();
    }

    /** The gang's minimum size. A stored 0 means no minimum; the webhook replaces a 0 only on a new job. */
    public long minimum() {
        return minAvailable == null ? tasks.stream().mapToLong(Task::minimum).sum() : minAvailable;
    }

    /** An unnamed task is named after its position. */
    public String taskName(int position) {
        return WireValues.textOr(tasks.get(position).name(), "default" + position);
    }
}
