package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A rule that divides a group's pods into sub-groups. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record SubGroupPolicy(
        @JsonPropertyDescription("The name of the rule.") @Size(max = 253) @Nullable
        String name,

        @JsonPropertyDescription("Selects the pods that the rule applies to.") @Nullable
        LabelSelector labelSelector,

        @JsonPropertyDescription("Label keys. Pods that have the same values for these labels form one sub-group.")
        List<String> matchLabelKeys,

        @JsonPropertyDescription("How many pods make up one sub-group.") @Min(1) @Default("1") @Nullable
        Integer subGroupSize,

        @JsonPropertyDescription("How many sub-groups must start together.") @Min(0) @Default("0") @Nullable
        Integer minSubGroups,

        @JsonPropertyDescription("Keeps the pods of each sub-group within one HyperNode.") @Nullable
        NetworkTopology networkTopology,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public SubGroupPolicy {
        matchLabelKeys = WireValues.listOrEmpty(matchLabelKeys);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
