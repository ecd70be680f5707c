package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A limit on the network distance between pods. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record NetworkTopology(
        @JsonPropertyDescription(
                "With hard, the pods wait until they fit within the tier. With soft, they spread further if"
                        + " they must.")
        @SchemaFrom(type = TopologyMode.class)
        @Default("hard")
        @Nullable
        String mode,

        @JsonPropertyDescription(
                "The highest tier of HyperNode that the pods may span. Give either this or highestTierName.")
        @Min(0)
        @Nullable
        Long highestTierAllowed,

        @JsonPropertyDescription(
                "The highest tier that the pods may span, by the tierName of its HyperNodes. Give either this"
                        + " or highestTierAllowed.")
        @Size(max = 253)
        @Nullable
        String highestTierName,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public NetworkTopology {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
