package io.merapi.scheduler.plugins.claims;

import io.merapi.scheduler.cache.ClaimLedgers;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.framework.DynamicFilterPlugin;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.prebind.ClaimLedger;

/** A pod's volumes and devices. No configuration binds a pod without its devices. */
public record ClaimsPlugin(ClaimLedgers ledgers, int volumeWeight) implements DynamicFilterPlugin, DynamicScorePlugin {
    /** An earlier alternative is something that the pod asked for, like a preferred node affinity. */
    private static final int DEVICE_WEIGHT = 2;

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        if (pod.constraints().hasClaims() && !pod.isAssigned()) {
            ClaimLedger.ClaimProblem claimProblem = ledgers.obstacle(pod.constraints());
            checks.addFilter(node -> claimProblem != null
                    ? "are of no use while " + claimProblem.cause()
                    : ledgers.exclusion(pod.constraints(), node.facts()));
        }
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        PodConstraints podConstraints = pod.constraints();
        if (podConstraints.hasClaims()) {
            checks.addScore(
                    100,
                    PerNodeChecks.Normalization.NONE,
                    node -> ledgers.preference(podConstraints, node.facts(), volumeWeight, DEVICE_WEIGHT));
        }
    }
}
