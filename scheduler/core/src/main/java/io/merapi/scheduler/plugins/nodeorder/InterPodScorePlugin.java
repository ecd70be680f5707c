package io.merapi.scheduler.plugins.nodeorder;

import io.merapi.scheduler.cache.AffinityIndex;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.plugins.interpodaffinity.InterPodAffinity;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;

/** Scores nodes by preferred inter-pod affinity and by soft topology spread constraints. */
record InterPodScorePlugin(NodeOrderSettings weights, AffinityIndex affinity, PodTopologySpread topologySpread)
        implements PerNodeScorePlugin {
    @Override
    public PodScope scope() {
        return PodScope.CONSTRAINED_PODS;
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        new InterPodAffinity(affinity).addScores(pod, weights.podAffinity(), checks);
        topologySpread.addScores(pod, weights.spread(), checks);
    }
}
