package io.merapi.scheduler.plugins.nodeorder;

import io.merapi.scheduler.cache.AffinityIndex;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.plugins.interpodaffinity.InterPodAffinity;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;

/** The scores of nodeorder that depend on other pods. */
public record InterPodScorePlugin(PluginSettings.NodeOrder weights, AffinityIndex circles, PodTopologySpread spreads)
        implements DynamicScorePlugin {
    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        new InterPodAffinity(circles).score(pod, weights.podAffinity(), checks);
        spreads.addScores(pod, weights.spread(), checks);
    }
}
