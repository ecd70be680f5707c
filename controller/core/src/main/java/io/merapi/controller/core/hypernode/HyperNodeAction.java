package io.merapi.controller.core.hypernode;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.topology.HyperNode;
import io.merapi.controller.core.write.PlannedWrite;

/** A write to one HyperNode. Its key is the HyperNode's name. */
public sealed interface HyperNodeAction extends PlannedWrite {
    record Create(HyperNode hyperNode) implements HyperNodeAction {
        @Override
        public String key() {
            return hyperNode.getMetadata().getName();
        }
    }

    sealed interface OnExisting extends HyperNodeAction {
        ExistingHyperNodeFacts existing();

        @Override
        default String key() {
            return existing().ref().name();
        }
    }

    /** The patch applies only to the version that was seen, so it cannot hit one that has been taken over by hand since. */
    record Update(ExistingHyperNodeFacts existing, ObjectNode patch) implements OnExisting {}

    record WriteNodeCount(ExistingHyperNodeFacts existing, long nodes) implements OnExisting {}

    record Delete(ExistingHyperNodeFacts existing) implements OnExisting {}
}
