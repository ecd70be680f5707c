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
        @JsonPropertyDescription(
                "The name of the task. Its pods are named JOB-TASK-INDEX. Defaults to default0, default1 and"
                        + " so on, by position.")
        @Size(max = 63)
        @Pattern(Names.LABEL)
        @Nullable
        String name,

        @JsonPropertyDescription("The number of pods in the task.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int replicas,

        @JsonPropertyDescription("How many pods of this task must start with the gang, and must succeed. Defaults to"
                + " minPartitions times partitionSize if minPartitions is set, and otherwise to replicas.")
        @Min(0)
        @Nullable
        Integer minAvailable,

        @JsonPropertyDescription(
                "The template of the task's pods. For its fields, run kubectl explain podtemplate.template.")
        @Nullable
        ObjectNode template,

        @JsonPropertyDescription(
                "What to do when an event, such as a pod's failure, happens in this task. The first policy"
                        + " that matches applies.")
        List<LifecyclePolicy> policies,

        @JsonPropertyDescription("The event TaskFailed is raised when the containers of the task's unfinished pods have"
                + " restarted this many times in total. Defaults to 3.")
        @Min(0)
        @Nullable
        Integer maxRetry,

        @JsonPropertyDescription(
                "The NUMA policy of the pods. Merapi accepts it with a warning, and does not apply it.")
        @SchemaFrom(type = NumaPolicy.class)
        @Nullable
        String topologyPolicy,

        @JsonPropertyDescription(
                "Other tasks whose pods must be ready, or have succeeded, before this task's pods are" + " created.")
        @Nullable
        DependsOn dependsOn,

        @JsonPropertyDescription(
                "Divides the task's pods into partitions of equal size. The pods of one partition start" + " together.")
        @Nullable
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
