package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.NetworkTopology;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a task's pods divide into sub-groups. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record PartitionPolicy(
        @JsonPropertyDescription(
                "The number of partitions. Multiplied by partitionSize, it must equal the task's replicas.")
        @Required
        @Min(1)
        int totalPartitions,

        @JsonPropertyDescription("How many pods make up one partition.") @Required @Min(1)
        int partitionSize,

        @JsonPropertyDescription("How many partitions must start together.")
        @Min(0)
        @Default("0")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int minPartitions,

        @JsonPropertyDescription("Keeps the pods of each partition within one HyperNode.") @Nullable
        NetworkTopology networkTopology,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public PartitionPolicy {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}
