package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import java.util.List;
import java.util.Set;

/** Keeps a gang on one node, or within its network tier limit, by trying each permitted topology domain in turn. */
final class TopologyPlacer {
    private final PlacementAttempt attempt;
    private final Trial trial;
    private final PodSetPacker packer;
    private final TopologyDomainFinder domainFinder;

    TopologyPlacer(PlacementAttempt attempt, Trial trial) {
        this.attempt = attempt;
        this.trial = trial;
        this.packer = new PodSetPacker(attempt, trial);
        this.domainFinder = new TopologyDomainFinder(attempt.cache.hyperNodes(), attempt.framework);
    }

    boolean place() {
        GangTopology topology = trial.gang.topology();
        if (topology.isNone() || attempt.request.podSets().isEmpty()) {
            return packer.pack(attempt.request, TopologyDomain.WHOLE_CLUSTER);
        }
        for (TopologyDomain domain : candidateDomains(topology)) {
            if (topology.subGroupPolicies().isEmpty()
                    ? packer.pack(attempt.request, domain)
                    : new SubGroupPlacer(attempt, trial, packer, domainFinder, domain).place()) {
                return true;
            }
            trial.rollBack(0);
        }
        String topologyLimit = TopologyFitExplainer.describe(topology);
        if (attempt.failure() == null && topologyLimit != null && attempt.headroom.blockingLimit() == null) {
            attempt.fail(new WaitReason(
                    WaitReason.Code.NOT_ENOUGH_RESOURCES, "waiting for room for the whole gang " + topologyLimit));
        }
        return false;
    }

    private List<TopologyDomain> candidateDomains(GangTopology topology) {
        Set<NodeInfo> inUse = TopologyDomainFinder.nodesOf(trial.allAssignments());
        if (topology.singleNode()) {
            return inUse.isEmpty()
                    ? packer.singleNodes(attempt.request).toList()
                    : List.of(TopologyDomain.of(inUse.iterator().next()));
        }
        return domainFinder.withFreeCapacity(
                topology.tierLimit(), inUse, TopologyDomain.WHOLE_CLUSTER, attempt.minResourcesWithoutDevices());
    }
}
