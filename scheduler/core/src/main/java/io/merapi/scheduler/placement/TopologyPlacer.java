package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import java.util.List;
import java.util.Set;

/** Keeps a gang on one node or within its span, by trying each place that is open to it in turn. */
final class TopologyPlacer {
    private final PlacementAttempt placementAttempt;
    private final Trial trial;
    private final PodSetPacker podSetPacker;
    private final TopologyDomainFinder domainFinder;

    TopologyPlacer(PlacementAttempt placementAttempt, Trial trial) {
        this.placementAttempt = placementAttempt;
        this.trial = trial;
        this.podSetPacker = new PodSetPacker(placementAttempt, trial);
        this.domainFinder = new TopologyDomainFinder(placementAttempt.cluster.hyperNodes(), placementAttempt.policy);
    }

    boolean place() {
        GangTopology gangTopology = trial.gang.topology();
        if (gangTopology.isNone() || placementAttempt.request.podSets().isEmpty()) {
            return podSetPacker.pack(placementAttempt.request, TopologyDomain.WHOLE_CLUSTER);
        }
        for (TopologyDomain domain : candidateDomains(gangTopology)) {
            if (gangTopology.subGroupPolicies().isEmpty()
                    ? podSetPacker.pack(placementAttempt.request, domain)
                    : new SubGroupPlacer(placementAttempt, trial, podSetPacker, domainFinder, domain).place()) {
                return true;
            }
            trial.rollBack(0);
        }
        String confinement = TopologyFitErrors.describe(gangTopology);
        if (placementAttempt.failure() == null
                && confinement != null
                && placementAttempt.headroom.blockingLimit() == null) {
            placementAttempt.fail(new WaitReason(
                    WaitReason.Code.NOT_ENOUGH_RESOURCES, "waiting for room for the whole gang " + confinement));
        }
        return false;
    }

    private List<TopologyDomain> candidateDomains(GangTopology gangTopology) {
        Set<NodeInfo> inUse = TopologyDomainFinder.nodesOf(trial.allAssignments());
        if (gangTopology.singleNode()) {
            return inUse.isEmpty()
                    ? podSetPacker.singleNodes(placementAttempt.request).toList()
                    : List.of(TopologyDomain.of(inUse.iterator().next()));
        }
        return domainFinder.withFreeCapacity(
                gangTopology.tierLimit(), inUse, TopologyDomain.WHOLE_CLUSTER, placementAttempt.minResources());
    }
}
