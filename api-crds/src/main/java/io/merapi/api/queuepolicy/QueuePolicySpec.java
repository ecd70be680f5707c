package io.merapi.api.queuepolicy;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A policy as it is written. {@link PolicyRules} is the same, parsed. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record QueuePolicySpec(
        @JsonPropertyDescription(
                "The namespaces that may use the queue, by their labels. If unset, every namespace may. In a"
                        + " namespace that it selects, a vcjob may not name another scheduler or a node.")
        @Nullable
        LabelSelector namespaceSelector,

        @JsonPropertyDescription(
                "The PriorityClasses that jobs and their pods may name. If unset, they may name any. Naming no"
                        + " class, or the cluster's default class, is always allowed.")
        @Size(max = 100)
        @Nullable
        List<String> priorityClasses,

        @JsonPropertyDescription("Limits on each user, counted over this queue and the queues below it.") @Nullable
        PerUser perUser,

        @JsonPropertyDescription(
                "How long jobs may run, and how long they are safe from eviction. Each time is a duration such as"
                        + " 10m, 1h30m or 72h.")
        @Nullable
        RunTime runTime,

        @JsonPropertyDescription(
                "When volcano.sh/preemptable: \"false\" protects a pod. With Always, the default, it always does."
                        + " With WithinShare, it holds against reclaim only within the queue's share, and so do the other protections that a job's owner can choose.")
        @SchemaFrom(type = NonPreemptable.class)
        @Nullable
        String nonPreemptable) {

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record PerUser(
            @JsonPropertyDescription("The most jobs that one user may run at a time. If unset, there is no limit.")
            @Min(0)
            @Max(1_000_000)
            @Nullable
            Integer maxRunningJobs,

            @JsonPropertyDescription(
                    "The most that one user's pods may use together. A resource that is not listed has no limit,"
                            + " and 0 allows none.")
            Map<String, Quantity> capability) {
        public PerUser {
            capability = WireValues.mapOrEmpty(capability);
        }
    }

    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record RunTime(
            @JsonProperty("default")
            @JsonPropertyDescription("The limit on the running time of a job that states none. Defaults to max.")
            @Nullable
            String defaultLimit,

            @JsonPropertyDescription("The longest that any job may run. Time spent waiting does not count.") @Nullable
            String max,

            @JsonProperty("protected")
            @JsonPropertyDescription("How long a job runs before it may be evicted for another job.")
            @Nullable
            String protectedFor,

            @JsonPropertyDescription("How long before its limit a job is warned that it will be ended.") @Nullable
            String warnBefore,

            @JsonPropertyDescription(
                    "Whether default and max also apply to the pods of Deployments and StatefulSets. Defaults to"
                            + " false.")
            @Nullable
            Boolean includeServices) {}
}
