package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.queuetree.QueueTree;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A queue's share and limits. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record QueueSpec(
        @JsonPropertyDescription(
                "The queue's share when queues compete, under the proportion plugin. A queue of weight 2"
                        + " deserves twice as much as a queue of weight 1.")
        @Min(1)
        @Max(65535)
        @Default("1")
        @Nullable
        Integer weight,

        @JsonPropertyDescription(
                "The most that this queue and the queues below it may use together. A resource that is not"
                        + " listed has no limit, and 0 allows none.")
        Map<String, Quantity> capability,

        @JsonPropertyDescription(
                "The amount of each resource that the queue deserves. The queue may borrow beyond it. Only"
                        + " the capacity plugin reads this field.")
        Map<String, Quantity> deserved,

        @JsonPropertyDescription("Capacity that is kept free for this queue, even while the queue is idle.") @Nullable
        Guarantee guarantee,

        @JsonPropertyDescription(
                "Whether other queues may evict this queue's pods when it uses more than its share. Defaults"
                        + " to true.")
        @Nullable
        Boolean reclaimable,

        @JsonPropertyDescription(
                "A queue of higher priority gets its turn first. This gives it no right to evict pods.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int priority,

        @JsonPropertyDescription("The queue above this one in the queue tree. Defaults to root.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Nullable
        String parent,

        @JsonPropertyDescription(
                "The node groups that the queue may use, under the nodegroup plugin. A node's group is its"
                        + " label volcano.sh/nodegroup-name.")
        @Nullable
        QueueAffinity affinity,

        @JsonPropertyDescription(
                "With traverse, later jobs may start ahead of a job that has to wait. With fifo, they wait"
                        + " behind it.")
        @SchemaFrom(type = DequeueStrategy.class)
        @Default("traverse")
        @Nullable
        String dequeueStrategy,

        @JsonPropertyDescription(
                "Other clusters to forward jobs to. Merapi accepts the list with a warning, and forwards no" + " job.")
        List<ExtendCluster> extendClusters,

        @JsonPropertyDescription("Free text. Merapi accepts it with a warning, and does not use it.")
        @Size(max = 253)
        @Nullable
        String type,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public QueueSpec {
        capability = WireValues.mapOrEmpty(capability);
        deserved = WireValues.mapOrEmpty(deserved);
        extendClusters = WireValues.listOrEmpty(extendClusters);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public String parentOrRoot() {
        return QueueTree.parentOrRoot(parent);
    }

    public Map<String, Quantity> guaranteed() {
        return guarantee == null ? Map.of() : guarantee.resource();
    }
}
