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
        @JsonPropertyDescription(
                "The scheduler for pods whose template names none. Defaults to Merapi's first scheduler name,"
                        + " normally volcano.")
        @Size(max = 63)
        @Nullable
        String schedulerName,

        @JsonPropertyDescription(
                "How many of the job's pods must start together. Unless minSuccess is set, this many must"
                        + " also succeed. Defaults to the sum of the tasks' minimums.")
        @Min(0)
        @Nullable
        Integer minAvailable,

        @JsonPropertyDescription("If set, the job is Completed as soon as this many pods have succeeded.")
        @Min(1)
        @Nullable
        Integer minSuccess,

        @JsonPropertyDescription(
                "The queue that the job is charged to. If the job names none and its namespace has a queue,"
                        + " admission puts in that queue. It may be changed until the job starts.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Default(Keys.DEFAULT_QUEUE)
        @Nullable
        String queue,

        @JsonPropertyDescription("The PriorityClass of the job. Pods whose template names no class get this one too.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Nullable
        String priorityClassName,

        @JsonPropertyDescription(
                "The job fails, and is not restarted, when a restart would bring status.retryCount to this"
                        + " number. So 3 allows three attempts.")
        @Min(0)
        @Default("3")
        @Nullable
        Integer maxRetry,

        @JsonPropertyDescription(
                "How many seconds after its end the job is deleted, with its pods. If unset, the job is kept.")
        @Min(0)
        @Nullable
        Integer ttlSecondsAfterFinished,

        @JsonPropertyDescription("The tasks of the job. A task is a set of pods that are made from one template.")
        @Size(min = 1)
        List<Task> tasks,

        @JsonPropertyDescription(
                "What to do when an event, such as a pod's failure, happens in any task. The task's own"
                        + " policies are tried first.")
        List<LifecyclePolicy> policies,

        @JsonPropertyDescription(
                "The job plugins to apply, such as svc, ssh or pytorch. Each key is a plugin's name, and its"
                        + " value lists the plugin's arguments.")
        Map<String, List<String>> plugins,

        @JsonPropertyDescription(
                "PersistentVolumeClaims to mount in every container of the job, except init containers.")
        List<JobVolume> volumes,

        @JsonPropertyDescription(
                "Keeps the job's pods within one HyperNode, which is a part of the network such as a rack.")
        @Nullable
        NetworkTopology networkTopology,

        @JsonPropertyDescription(
                "How long the job is expected to run, such as 1h30m. The scheduler uses it for backfill and"
                        + " to estimate start times. It is not a time limit, but it raises a QueuePolicy's default one.")
        @Nullable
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
