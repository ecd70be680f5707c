package io.merapi.controller.core.hypernode;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.topology.HyperNodeSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The fields that the controller needs of a HyperNode that exists in the cluster. */
public record ExistingHyperNodeFacts(
        ObjectRef ref,
        String version,
        Map<String, String> labels,
        @Nullable HyperNodeSpec spec,
        @Nullable Long nodeCount,
        boolean terminating) {

    public static ExistingHyperNodeFacts of(HyperNode hyperNode) {
        ObjectMeta metadata = hyperNode.getMetadata();
        return new ExistingHyperNodeFacts(
                ObjectRef.of(metadata),
                WireValues.textOr(metadata.getResourceVersion(), ""),
                WireValues.mapOrEmpty(metadata.getLabels()),
                hyperNode.getSpec(),
                hyperNode.getStatus() == null ? null : hyperNode.getStatus().nodeCount(),
                hyperNode.isMarkedForDeletion());
    }

    boolean discovered() {
        return DiscoveryConfig.SOURCE.equals(labels.get(Keys.TOPOLOGY_SOURCE));
    }
}
