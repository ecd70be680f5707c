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

    sealed interface ExistingHyperNodeAction extends HyperNodeAction {
        ExistingHyperNodeFacts existing();

        @Override
        default String key() {
            return existing().ref().name();
        }
    }

    /**
     * The patch has a resourceVersion precondition, so it cannot overwrite a HyperNode that a user has since taken
     * over.
     */
    record Update(ExistingHyperNodeFacts existing, ObjectNode patch) implements ExistingHyperNodeAction {}

    record WriteNodeCount(ExistingHyperNodeFacts existing, long nodes) implements ExistingHyperNodeAction {}

    record Delete(ExistingHyperNodeFacts existing) implements ExistingHyperNodeAction {}
}
