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
        @JsonPropertyDescription("Pods that must be placed together.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int minMember,

        @JsonPropertyDescription(
                "Minimum for each value of volcano.sh/task-spec. Enforced when minMember is at least their sum.")
        Map<String, Integer> minTaskMember,

        @JsonPropertyDescription("Room that the group needs to be admitted to its queue.")
        Map<String, Quantity> minResources,

        @JsonPropertyDescription("Queue whose share the group uses.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Default(Keys.DEFAULT_QUEUE)
        @Nullable
        String queue,

        @JsonPropertyDescription("Priority of the group.") @Size(max = 253) @Nullable
        String priorityClassName,

        @JsonPropertyDescription("How far apart in the network the pods may be.") @Nullable
        NetworkTopology networkTopology,

        @JsonPropertyDescription("Rules that divide the pods into sub-groups.")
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
