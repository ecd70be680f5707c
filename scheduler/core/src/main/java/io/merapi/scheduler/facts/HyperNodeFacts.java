package io.merapi.scheduler.facts;

import io.merapi.api.WireValues;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.topology.HyperNodeMembership;
import io.merapi.api.topology.HyperNodeSpec;

/**
 * What the scheduler keeps of a HyperNode, which is a part of the network such as a rack. A lower tier is closer to the
 * nodes.
 */
public record HyperNodeFacts(String name, long tier, String tierName, HyperNodeMembership members) implements Change {
    public static HyperNodeFacts of(HyperNode hyperNode) {
        HyperNodeSpec spec = hyperNode.getSpec();
        return new HyperNodeFacts(
                hyperNode.getMetadata().getName(),
                spec == null ? 0 : spec.tier(),
                spec == null ? "" : WireValues.textOr(spec.tierName(), ""),
                HyperNodeMembership.of(spec));
    }
}
