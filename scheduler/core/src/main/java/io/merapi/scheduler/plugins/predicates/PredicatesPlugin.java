package io.merapi.scheduler.plugins.predicates;

import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cache.AffinityIndex;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.pod.HostPort;
import io.merapi.scheduler.framework.NodeClassFilterPlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.plugins.interpodaffinity.InterPodAffinity;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * kube-scheduler's standard filters: node selector and affinity, taints, host ports, inter-pod affinity and topology
 * spread.
 */
public record PredicatesPlugin(PredicatesSettings settings, AffinityIndex affinity, PodTopologySpread topologySpread)
        implements NodeClassFilterPlugin, PerNodeFilterPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("predicates", PredicatesSettings::parse);

    @Override
    public PodScope scope() {
        return PodScope.CONSTRAINED_PODS;
    }

    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of(ClusterEvent.SELECTED_POD_CHANGED);
    }

    @Override
    public @Nullable String filterReason(NodeConstraints pod, NodeTraits node) {
        if (settings.nodeAffinity()) {
            if (!pod.matchesNodeSelector(node.labels())) {
                return "do not match the node selector " + joined(pod.selector());
            }
            if (!pod.matchesNodeAffinity(node.labels())) {
                return "do not match the node affinity "
                        + pod.affinity().stream().map(PredicatesPlugin::joined).collect(Collectors.joining(" or "));
            }
        }
        NodeTaint untolerated = settings.taints() ? pod.firstUntolerated(node.taints()) : null;
        return untolerated == null ? null : "have the untolerated taint " + untolerated;
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        if (settings.ports()) {
            pod.constraints().hostPorts().forEach(port -> requireFreePort(port, pod, checks));
        }
        if (settings.podAffinity()) {
            new InterPodAffinity(affinity).addFilters(pod, checks);
        }
        if (settings.spread()) {
            topologySpread.addFilters(pod, checks);
        }
    }

    private void requireFreePort(HostPort port, PodContext pod, PerNodeChecks checks) {
        Set<NodeInfo> taken = affinity.usingHostPort(port.number()).stream()
                .filter(assignment -> pod.mustAvoid(assignment)
                        && assignment.constraints().own().hostPorts().stream().anyMatch(port::conflictsWith))
                .map(Assignment::node)
                .collect(Collectors.toSet());
        checks.require(
                node -> !taken.contains(node),
                () -> "have host port " + port.number() + "/" + port.protocol() + " in use");
    }

    private static String joined(List<Requirement> term) {
        return term.stream().map(Requirement::toString).collect(Collectors.joining(", "));
    }
}
