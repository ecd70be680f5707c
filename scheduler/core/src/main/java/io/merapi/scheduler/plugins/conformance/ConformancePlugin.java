package io.merapi.scheduler.plugins.conformance;

import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.ProtectionPlugin;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Protects pods in kube-system, and pods of the two system priority classes, from every eviction. */
public record ConformancePlugin() implements ProtectionPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION = PluginDefinition.withoutArguments(
            "conformance", _ -> List.of(new ConformancePlugin()), PluginDefinition.Trait.ALWAYS_PROTECTS);

    @Override
    public @Nullable Protection unconditionalProtection(PodFacts pod) {
        boolean inKubeSystem = pod.ref().namespace().equals("kube-system");
        boolean critical = inKubeSystem
                || pod.priorityClass().equals("system-cluster-critical")
                || pod.priorityClass().equals("system-node-critical");
        // Kubernetes lets a pod of any namespace name those classes, unless a ResourceQuota forbids it.
        return critical ? new Protection("the conformance plugin", null, !inKubeSystem) : null;
    }
}
