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
        @JsonPropertyDescription("Share of contended room, relative to other queues.")
        @Min(1)
        @Max(65535)
        @Default("1")
        @Nullable
        Integer weight,

        @JsonPropertyDescription("The most that the queue may use. A resource left out is unlimited.")
        Map<String, Quantity> capability,

        @JsonPropertyDescription("Entitlement under the capacity plugin.")
        Map<String, Quantity> deserved,

        @JsonPropertyDescription("Room that is kept for this queue alone.") @Nullable
        Guarantee guarantee,

        @JsonPropertyDescription(
                "Whether other queues may take back what this one uses beyond its share. Defaults to true.")
        @Nullable
        Boolean reclaimable,

        @JsonPropertyDescription("Queues of higher priority are served first.")
        @Min(0)
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int priority,

        @JsonPropertyDescription("Parent in the tree of queues. Defaults to root.")
        @Size(max = 253)
        @Pattern(Names.SUBDOMAIN)
        @Nullable
        String parent,

        @JsonPropertyDescription("Node groups that the queue may use.") @Nullable
        QueueAffinity affinity,

        @JsonPropertyDescription("Whether a job that cannot start blocks those behind it (fifo) or not (traverse).")
        @SchemaFrom(type = DequeueStrategy.class)
        @Default("traverse")
        @Nullable
        String dequeueStrategy,

        @JsonPropertyDescription("Other clusters that jobs may be forwarded to.")
        List<ExtendCluster> extendClusters,

        @JsonPropertyDescription("Free text, with no effect.") @Size(max = 253) @Nullable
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
