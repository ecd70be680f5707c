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
        @JsonPropertyDescription("Name of the rule.") @Size(max = 253) @Nullable
        String name,

        @JsonPropertyDescription("Pods that the rule covers.") @Nullable
        LabelSelector labelSelector,

        @JsonPropertyDescription("Pods that agree on these labels form one sub-group.")
        List<String> matchLabelKeys,

        @JsonPropertyDescription("Pods in each sub-group.") @Min(1) @Default("1") @Nullable
        Integer subGroupSize,

        @JsonPropertyDescription("Sub-groups that must be placed together.") @Min(0) @Default("0") @Nullable
        Integer minSubGroups,

        @JsonPropertyDescription("How far apart in the network the pods of one sub-group may be.") @Nullable
        NetworkTopology networkTopology,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public SubGroupPolicy {
        matchLabelKeys = WireValues.listOrEmpty(matchLabelKeys);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
