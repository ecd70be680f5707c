package io.merapi.scheduler.framework;

/**
 * What {@link PerNodeFilterPlugin} and {@link PerNodeScorePlugin} have in common.
 *
 * <p>Most pods are placed without looking at single nodes: equal nodes with equal free capacity are filtered and scored
 * once. Checking a pod node by node is much slower, so it is done only for the pods in some plugin's scope.
 */
public sealed interface PerNodePlugin extends Plugin permits PerNodeFilterPlugin, PerNodeScorePlugin {
    /**
     * The pods that this plugin must be called for. It may be called for others too, and must then add nothing. It is
     * read once.
     */
    PodScope scope();
}
