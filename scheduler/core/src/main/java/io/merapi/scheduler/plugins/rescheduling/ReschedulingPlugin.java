package io.merapi.scheduler.plugins.rescheduling;

import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import java.util.Set;

/** Keeps a pod that was moved off a busy node from being packed straight back onto it. */
public record ReschedulingPlugin() implements DynamicScorePlugin {
    private static final int WEIGHT = 1000;

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        Set<String> left = pod.gang().progress().movedOff;
        if (!left.isEmpty()) {
            checks.addScore(WEIGHT, PerNodeChecks.Normalization.NONE, node -> left.contains(node.name()) ? 0 : 1);
        }
    }
}
