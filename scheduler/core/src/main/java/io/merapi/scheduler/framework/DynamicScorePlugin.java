package io.merapi.scheduler.framework;

/** Rates nodes for a pod by what is on them. These add to the {@link NodeScorePlugin}s. */
public interface DynamicScorePlugin {
    void addScores(PodContext pod, PerNodeChecks checks);
}
