package io.merapi.scheduler.plugins.nodeorder;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.NodeBucketScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;

/**
 * kube-scheduler's scores that depend only on the node and its usage. Each is 0 to 100, times the weight in its
 * component.
 */
public record NodeOrderPlugin(int leastRequested, int mostRequested, int balanced, int nodeAffinity, int taints)
        implements NodeBucketScorePlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("nodeorder", NodeOrderSettings::parse);

    /**
     * LeastRequested and BalancedResource would cancel out the plugins that pack. Beside binpack or fragmentation,
     * their default weight is therefore 0.
     */
    static NodeOrderPlugin of(NodeOrderSettings settings, boolean besidePacking) {
        int defaultWeight = besidePacking ? 0 : 1;
        return new NodeOrderPlugin(
                requireNonNullElse(settings.leastRequested(), defaultWeight),
                settings.mostRequested(),
                requireNonNullElse(settings.balanced(), defaultWeight),
                settings.nodeAffinity(),
                settings.taints());
    }

    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        double cpu = node.fullness(ResourceIndex.CPU, used, pod);
        double memory = node.fullness(ResourceIndex.MEMORY, used, pod);
        double full = (cpu + memory) / 2;
        return 100
                * (leastRequested * (1 - full)
                        + mostRequested * full
                        + balanced * (1 - Math.abs(cpu - memory) / 2)
                        + nodeAffinity * preferredAffinityFraction(pod.constraints(), node)
                        + taints / (1.0 + untoleratedSoftTaints(pod.constraints(), node)));
    }

    private static double preferredAffinityFraction(NodeConstraints pod, NodeTraits node) {
        long all = 0;
        long matched = 0;
        for (NodeConstraints.PreferredTerm preferred : pod.preferences()) {
            all += preferred.weight();
            matched += Requirement.allMatch(preferred.term(), node.labels()) ? preferred.weight() : 0;
        }
        return all == 0 ? 0 : (double) matched / all;
    }

    private static int untoleratedSoftTaints(NodeConstraints pod, NodeTraits node) {
        int count = 0;
        for (NodeTaint taint : node.taints()) {
            count += taint.isHard() || pod.tolerates(taint) ? 0 : 1;
        }
        return count;
    }
}
