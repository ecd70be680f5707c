package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A set of pods with one template. The template stays raw JSON, so that no field is lost on the way to a pod. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record Task(
        @JsonPropertyDescription("Part of each pod name. Defaults to default0, default1 and so on.")
        @Size(max = 63)
        @Pattern(Names.LABEL)
        @Nullable
        String name,

        @JsonPropertyDescription("Number of pods.") @Min(0) @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int replicas,

        @JsonPropertyDescription("Pods of this task that must be placed together, and must succeed. Defaults to all.")
        @Min(0)
        @Nullable
        Integer minAvailable,

        @JsonPropertyDescription("The pod template. See: kubectl explain podtemplate.template") @Nullable
        ObjectNode template,

        @JsonPropertyDescription("Reactions to events in this task.")
        List<LifecyclePolicy> policies,

        @JsonPropertyDescription("Container restarts, summed over the task, that raise TaskFailed. Defaults to 3.")
        @Min(0)
        @Nullable
        Integer maxRetry,

        @JsonPropertyDescription("NUMA policy of the pods.") @SchemaFrom(type = NumaPolicy.class) @Nullable
        String topologyPolicy,

        @JsonPropertyDescription("Tasks that must be ready before this one starts.") @Nullable
        DependsOn dependsOn,

        @JsonPropertyDescription("Splits the pods into equal sub-groups.") @Nullable
        PartitionPolicy partitionPolicy,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public Task {
        policies = WireValues.listOrEmpty(policies);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    /** The pods of this task that the gang needs. */
    public long minimum() {
        if (minAvailable != null) {
            return minAvailable;
        }
        return partitionPolicy != null && partitionPolicy.minPartitions() > 0
                ? (long) partitionPolicy.minPartitions() * partitionPolicy.partitionSize()
                : replicas;
    }
}
