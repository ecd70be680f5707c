package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.resources.ResourceVector;

/**
 * Scores the topology domains (HyperNodes) of one tier for a gang that must stay within one, like Volcano's
 * HyperNodeOrderFn.
 *
 * <p>The scores are added, and the domain with the highest sum is tried first. Switch: {@code enableNodeOrder}.
 */
public non-sealed interface DomainScorePlugin extends Plugin {
    double scoreDomain(TopologyDomain domain, ResourceVector requested);
}
