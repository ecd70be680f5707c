package io.merapi.scheduler.framework;

/**
 * Scores single nodes for a pod, by anything at all: any label, the pods on the node, its load.
 *
 * <p>The scores are added to each other and to those of the {@link NodeBucketScorePlugin}s. Switch: {@code
 * enableNodeOrder}.
 */
public non-sealed interface PerNodeScorePlugin extends PerNodePlugin {
    /** Adds the scores for one pod, like kube-scheduler's PreScore. It must have no side effects. */
    void addScores(PodContext pod, PerNodeChecks checks);
}
