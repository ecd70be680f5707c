package io.merapi.scheduler.plugins.claims;

import io.merapi.scheduler.cache.ClaimLedgers;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.prebind.ClaimLedger;
import java.util.List;
import java.util.Set;

/**
 * Filters and scores nodes by a pod's PersistentVolumeClaims and ResourceClaims. It is always on, so that no
 * configuration binds a pod without its devices.
 */
public record VolumeAndDevicePlugin(ClaimLedgers ledgers, int volumeWeight)
        implements PerNodeFilterPlugin, PerNodeScorePlugin {
    public static final PluginFactory ALWAYS_ON = cache -> List.of(
            new VolumeAndDevicePlugin(cache.claims(), cache.config().volumes().weight()));

    /**
     * The default weight of preferred node affinity, because the order of a claim's subrequests is a preference of the
     * same kind.
     */
    private static final int DEVICE_WEIGHT = 2;

    @Override
    public PodScope scope() {
        return PodScope.CONSTRAINED_PODS;
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of(ClusterEvent.CLAIM_MAY_FIT);
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        if (pod.constraints().hasClaims() && !pod.isAssigned()) {
            ClaimLedger.ClaimProblem problem = ledgers.claimProblem(pod.constraints());
            checks.addFilter(node -> problem != null
                    ? "are of no use while " + problem.cause()
                    : ledgers.filterReason(pod.constraints(), node.facts()));
        }
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        PodConstraints constraints = pod.constraints();
        if (constraints.hasClaims()) {
            checks.addScore(
                    100,
                    PerNodeChecks.Normalization.NONE,
                    node -> ledgers.score(constraints, node.facts(), volumeWeight, DEVICE_WEIGHT));
        }
    }
}
