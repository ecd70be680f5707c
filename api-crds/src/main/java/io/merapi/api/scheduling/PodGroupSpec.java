package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a gang needs before any of it starts. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PodGroupSpec(
        @JsonPropertyDescription(
                "How many of the group's pods must start together. No pod is bound until this many fit.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int minMember,

        @JsonPropertyDescription(
                "How many pods of each task must be among those that start together. A key is a value of the"
                        + " pods' volcano.sh/task-spec. These minimums apply only if minMember is at least their sum.")
        Map<String, Integer> minTaskMember,

        @JsonPropertyDescription(
                "The resources that the group's minimum needs in total. The scheduler checks them before it"
                        + " enqueues the group.")
        Map<String, Quantity> minResources,

        @JsonPropertyDescription(
                "The queue that the group's pods are charged to. If the group names none and its namespace"
                        + " has a queue, admission puts in that queue.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Default(Keys.DEFAULT_QUEUE)
        @Nullable
        String queue,

        @JsonPropertyDescription("The PriorityClass that gives the group its priority.") @Size(max = 253) @Nullable
        String priorityClassName,

        @JsonPropertyDescription(
                "Keeps the group's pods within one HyperNode, which is a part of the network such as a rack.")
        @Nullable
        NetworkTopology networkTopology,

        @JsonPropertyDescription(
                "Rules that divide the pods into sub-groups. The pods of one sub-group start together. A pod"
                        + " comes under the first rule that matches it.")
        List<SubGroupPolicy> subGroupPolicy,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PodGroupSpec {
        minTaskMember = WireValues.mapOrEmpty(minTaskMember);
        minResources = WireValues.mapOrEmpty(minResources);
        subGroupPolicy = WireValues.listOrEmpty(subGroupPolicy);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public String queueOrDefault() {
        return WireValues.textOr(queue, Keys.DEFAULT_QUEUE);
    }
}
