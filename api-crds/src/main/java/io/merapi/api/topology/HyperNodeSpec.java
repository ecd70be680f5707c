package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A HyperNode's tier and members. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record HyperNodeSpec(
        @JsonPropertyDescription(
                "The level of this HyperNode in the network, such as 1 for a rack and 2 for a hall. The lower"
                        + " the tier, the closer the nodes are to each other.")
        @Required
        @Min(0)
        long tier,

        @JsonPropertyDescription(
                "A name for the tier, such as rack. A job refers to it in networkTopology.highestTierName.")
        @Size(max = 253)
        @Nullable
        String tierName,

        @JsonPropertyDescription("The nodes and HyperNodes that are directly in this HyperNode.") @Size(min = 1)
        List<HyperNodeMember> members,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public HyperNodeSpec {
        members = WireValues.listOrEmpty(members);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
