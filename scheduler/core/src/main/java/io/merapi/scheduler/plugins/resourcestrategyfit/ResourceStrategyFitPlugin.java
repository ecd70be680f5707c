package io.merapi.scheduler.plugins.resourcestrategyfit;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.framework.NodeBucketScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PerNodeFilterPlugin;
import io.merapi.scheduler.framework.PerNodeScorePlugin;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.framework.PodScope;
import io.merapi.scheduler.plugins.resourcestrategyfit.ResourceStrategyFitSettings.ScoringStrategy;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * Scores each resource as MostAllocated or LeastAllocated, and keeps pods that do not need a scarce resource from
 * crowding out those that do.
 */
public record ResourceStrategyFitPlugin(ResourceStrategyFitSettings settings, ResourceIndex resources)
        implements NodeBucketScorePlugin, PerNodeScorePlugin, PerNodeFilterPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.of("resource-strategy-fit", ResourceStrategyFitSettings::parse);

    @Override
    public PodScope scope() {
        return settings.keptFreePerUnit().isEmpty() ? PodScope.CONSTRAINED_PODS : PodScope.EVERY_POD;
    }

    /** None beyond freed capacity, which requeues the gangs that any filter blocked. */
    @Override
    public Set<ClusterEvent> eventsToRegister() {
        return Set.of();
    }

    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        return strategyScore(pod, node, used, this::configuredStrategy) + scarceResourceScore(node);
    }

    /**
     * A strategy in the pod's annotations replaces the configured one, so this adds the difference between the two
     * scores.
     */
    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        PodConstraints.PluginAnnotations annotations = pod.constraints().pluginAnnotations();
        if (!annotations.strategy().isEmpty()) {
            Shape shape = pod.podSetKey().shape();
            checks.addScore(1, PerNodeChecks.Normalization.NONE, node -> {
                NodeTraits traits = requireNonNull(node.nodeClass()).traits();
                return strategyScore(
                                shape,
                                traits,
                                node.used(),
                                resource -> new ScoringStrategy(
                                        annotations.strategy().equals("MostAllocated"),
                                        annotations.strategyWeights().isEmpty()
                                                ? configuredStrategy(resource).weight()
                                                : annotations
                                                        .strategyWeights()
                                                        .getOrDefault(resources.name(resource), 0)))
                        - strategyScore(shape, traits, node.used(), this::configuredStrategy);
            });
        }
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        ResourceVector request = pod.podSetKey().shape().request();
        settings.keptFreePerUnit().forEach((name, kept) -> {
            int resource = resources.position(name);
            if (request.get(resource) == 0 && !pod.isAssigned()) {
                checks.require(
                        node -> {
                            ResourceVector left = node.free().minus(request);
                            return left.get(ResourceIndex.CPU) >= 1e3 * kept.cores() * left.get(resource)
                                    && left.get(ResourceIndex.MEMORY) >= 1e9 * kept.gigabytes() * left.get(resource);
                        },
                        () -> "keep their free cpu and memory for their idle " + name);
            }
        });
    }

    private double strategyScore(
            Shape pod, NodeTraits node, ResourceVector used, IntFunction<ScoringStrategy> strategies) {
        double sum = 0;
        long weights = 0;
        for (int resource : pod.request()
                .positiveResources()
                .filter(each -> each != ResourceIndex.PODS)
                .toArray()) {
            ScoringStrategy strategy = strategies.apply(resource);
            double utilization = node.fullness(resource, used, pod);
            sum += strategy.weight() * (strategy.mostAllocated() ? utilization : 1 - utilization);
            weights += strategy.weight();
        }
        return weights == 0 ? 0 : 100.0 * settings.weight() * sum / weights;
    }

    /** The strategy under the resource's exact name, or else under the longest prefix that matches. */
    private ScoringStrategy configuredStrategy(int resource) {
        String name = resources.name(resource);
        return Optional.ofNullable(settings.strategies().get(name))
                .or(() -> settings.strategies().entrySet().stream()
                        .filter(entry -> entry.getKey().endsWith("*")
                                && name.startsWith(entry.getKey()
                                        .substring(0, entry.getKey().length() - 1)))
                        .max(Comparator.comparingInt(entry -> entry.getKey().length()))
                        .map(Map.Entry::getValue))
                .orElse(new ScoringStrategy(false, 0));
    }

    private double scarceResourceScore(NodeTraits node) {
        long all = 0;
        long absent = 0;
        for (var scarce : settings.scarceResources().entrySet()) {
            all += scarce.getValue();
            absent += node.allocatable().get(resources.position(scarce.getKey())) == 0 ? scarce.getValue() : 0;
        }
        return all == 0 ? 0 : 100.0 * settings.scarceWeight() * absent / all;
    }
}
