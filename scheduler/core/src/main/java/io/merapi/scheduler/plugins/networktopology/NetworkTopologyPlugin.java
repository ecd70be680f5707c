package io.merapi.scheduler.plugins.networktopology;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.HyperNodeCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.plugins.binpack.BinpackPlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Draws a gang's pods close to each other in the network, and other pods into HyperNodes that are already in use. */
public record NetworkTopologyPlugin(
        PluginSettings.NetworkTopology settings, HyperNodeCache network, ResourceIndex resources)
        implements DynamicScorePlugin {
    /** For gangs that name a topology although the plugin is not listed. */
    public static final PluginSettings.NetworkTopology UNLISTED =
            new PluginSettings.NetworkTopology(1, Map.of(Quantities.CPU, 1, Quantities.MEMORY, 1), false, 0);

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        GangTopology gangTopology = pod.gang().topology();
        GangTopology.SubGroupKey subGroupKey = pod.podSetKey().constraints().subGroup();
        boolean ownSpan = subGroupKey != null
                && gangTopology
                                .subGroupPolicies()
                                .get(subGroupKey.policyIndex())
                                .tierLimit()
                        != null;
        if (ownSpan || gangTopology.tierLimit() != null) {
            List<Assignment> companions = pod.gangAssignments().get();
            List<Assignment> closest = companions.stream()
                    .filter(assignment -> ownSpan
                            && Objects.equals(
                                    subGroupKey, assignment.constraints().subGroup()))
                    .toList();
            preferCloseTo(closest.isEmpty() ? companions : closest, checks);
        } else if (settings.packsAllPods() && !network.domains().isEmpty()) {
            Map<TopologyDomain, Double> fullness = new HashMap<>();
            checks.addScore(
                    100.0 * settings.weight(),
                    PerNodeChecks.Normalization.NONE,
                    node -> tierWeightedMean(
                            node,
                            domain -> fullness.computeIfAbsent(
                                    domain,
                                    _ -> utilization(
                                            domain, pod.podSetKey().shape().request()))));
        }
    }

    /** The lower the tier at which a node meets one of the seats, the better. */
    private void preferCloseTo(List<Assignment> assignments, PerNodeChecks checks) {
        Set<TopologyDomain> inUse = assignments.stream()
                .map(Assignment::node)
                .distinct()
                .flatMap(node -> network.domainsOf(node).stream())
                .collect(Collectors.toSet());
        if (!inUse.isEmpty()) {
            double root = (double) network.rootTier();
            double lowest = (double) network.domains().getFirst().tier();
            // Twice the weight, so that one tier of two outweighs any difference in binpack.
            checks.addScore(
                    200.0 * settings.weight(),
                    PerNodeChecks.Normalization.NONE,
                    node -> network.domainsOf(node).stream()
                            .filter(inUse::contains)
                            .findFirst()
                            .map(shared -> (root - shared.tier()) / Math.max(1, root - lowest))
                            .orElse(0.0));
        }
    }

    /** A node outside all HyperNodes counts as full: using it breaks none up. */
    private double tierWeightedMean(NodeInfo node, Function<TopologyDomain, Double> fullness) {
        double sum = 0;
        double weights = 0;
        for (TopologyDomain domain : network.domainsOf(node)) {
            double weight = Math.pow(settings.fading(), (double) Math.max(0, domain.tier() - 1));
            sum += weight * fullness.apply(domain);
            weights += weight;
        }
        return weights == 0 ? 1 : sum / weights;
    }

    /** With this much added. */
    public double utilization(TopologyDomain domain, ResourceVector asked) {
        return BinpackPlugin.fullness(
                settings.resourceWeights(),
                resources,
                asked,
                resource -> 1
                        - (double) (domain.free().get(resource) - asked.get(resource))
                                / Math.max(1, domain.allocatable().get(resource)));
    }
}
