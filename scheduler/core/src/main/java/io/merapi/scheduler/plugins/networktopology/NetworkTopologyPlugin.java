package io.merapi.scheduler.plugins.networktopology;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.HyperNodeCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.framework.DomainScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Prefers nodes that are close in the network to the rest of the gang. Pods without a network topology are packed into
 * the HyperNodes that are already in use.
 */
public record NetworkTopologyPlugin(
        NetworkTopologySettings settings, HyperNodeCache hyperNodes, ResourceIndex resources, PodScope scope)
        implements PerNodeScorePlugin, DomainScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("network-topology-aware", NetworkTopologySettings::parse);

    /**
     * The plugin runs even if it is not listed, because a gang's own network topology must be followed in any case.
     */
    public static final PluginFactory ALWAYS_ON = NetworkTopologyPlugin::create;

    private static List<Plugin> create(ClusterCache cache) {
        SchedulerConfig config = cache.config();
        boolean packsAllPods = config.plugin(NetworkTopologySettings.class)
                .filter(NetworkTopologySettings::packsAllPods)
                .isPresent();
        return List.of(new NetworkTopologyPlugin(
                config.plugin(NetworkTopologySettings.class, SchedulerConfig.PluginSwitch.NODE_ORDER)
                        .orElse(NetworkTopologySettings.UNLISTED),
                cache.hyperNodes(),
                cache.resources(),
                packsAllPods ? PodScope.EVERY_POD : PodScope.CONSTRAINED_PODS));
    }

    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        GangTopology topology = pod.gang().topology();
        GangTopology.SubGroupKey subGroup = pod.podSetKey().constraints().subGroup();
        boolean subGroupHasLimit = subGroup != null
                && topology.subGroupPolicies().get(subGroup.policyIndex()).tierLimit() != null;
        if (subGroupHasLimit || topology.tierLimit() != null) {
            List<Assignment> gangAssignments = pod.gangAssignments().get();
            List<Assignment> closest = gangAssignments.stream()
                    .filter(assignment -> subGroupHasLimit
                            && Objects.equals(subGroup, assignment.constraints().subGroup()))
                    .toList();
            preferCloseTo(closest.isEmpty() ? gangAssignments : closest, checks);
        } else if (settings.packsAllPods() && !hyperNodes.domains().isEmpty()) {
            Map<TopologyDomain, Double> utilization = new HashMap<>();
            checks.addScore(
                    100.0 * settings.weight(),
                    PerNodeChecks.Normalization.NONE,
                    node -> tierWeightedMean(
                            node,
                            domain -> utilization.computeIfAbsent(
                                    domain,
                                    _ -> scoreDomain(
                                            domain, pod.podSetKey().shape().request()))));
        }
    }

    /** A node scores higher the lower the tier of the HyperNode that it shares with one of the assignments. */
    private void preferCloseTo(List<Assignment> assignments, PerNodeChecks checks) {
        Set<TopologyDomain> inUse = assignments.stream()
                .map(Assignment::node)
                .distinct()
                .flatMap(node -> hyperNodes.domainsOf(node).stream())
                .collect(Collectors.toSet());
        if (!inUse.isEmpty()) {
            double root = (double) hyperNodes.rootTier();
            double lowest = (double) hyperNodes.domains().getFirst().tier();
            // The weight is doubled so that, in a network of two tiers, one tier outweighs any difference in binpack.
            checks.addScore(
                    200.0 * settings.weight(),
                    PerNodeChecks.Normalization.NONE,
                    node -> hyperNodes.domainsOf(node).stream()
                            .filter(inUse::contains)
                            .findFirst()
                            .map(shared -> (root - shared.tier()) / Math.max(1, root - lowest))
                            .orElse(0.0));
        }
    }

    /**
     * The mean utilization of the node's HyperNodes, with higher tiers counting less. A node outside all HyperNodes
     * scores 1, because using it fragments none.
     */
    private double tierWeightedMean(NodeInfo node, Function<TopologyDomain, Double> utilization) {
        double sum = 0;
        double weights = 0;
        for (TopologyDomain domain : hyperNodes.domainsOf(node)) {
            double weight = Math.pow(settings.fading(), (double) Math.max(0, domain.tier() - 1));
            sum += weight * utilization.apply(domain);
            weights += weight;
        }
        return weights == 0 ? 1 : sum / weights;
    }

    /** The domain's utilization with the request added, so that the fullest domain is tried first. */
    @Override
    public double scoreDomain(TopologyDomain domain, ResourceVector requested) {
        return settings.resourceWeights()
                .meanUtilization(
                        resources,
                        requested,
                        resource -> 1
                                - (double) (domain.free().get(resource) - requested.get(resource))
                                        / Math.max(1, domain.allocatable().get(resource)));
    }
}
