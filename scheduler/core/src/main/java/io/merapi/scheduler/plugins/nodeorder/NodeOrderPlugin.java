package io.merapi.scheduler.plugins.nodeorder;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.NodeScorePlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;

/** kube-scheduler's scores that depend on the node alone, each from 0 to 100 times its weight. */
public record NodeOrderPlugin(int leastRequested, int mostRequested, int balanced, int nodeAffinity, int taints)
        implements NodeScorePlugin {
    /** Spreading and balancing would cancel binpack, so beside it they are off unless the file gives them a weight. */
    public static NodeOrderPlugin of(PluginSettings.NodeOrder settings, boolean packing) {
        int unset = packing ? 0 : 1;
        return new NodeOrderPlugin(
                requireNonNullElse(settings.leastRequested(), unset),
                settings.mostRequested(),
                requireNonNullElse(settings.balanced(), unset),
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
        for (NodeConstraints.PreferredTerm preferredTerm : pod.preferences()) {
            all += preferredTerm.weight();
            matched += Requirement.allMatch(preferredTerm.term(), node.labels()) ? preferredTerm.weight() : 0;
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
