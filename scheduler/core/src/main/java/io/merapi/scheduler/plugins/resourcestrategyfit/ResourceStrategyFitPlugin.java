package io.merapi.scheduler.plugins.resourcestrategyfit;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.NodeTraits;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.config.PluginSettings.StrategyFit;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.framework.DynamicFilterPlugin;
import io.merapi.scheduler.framework.DynamicScorePlugin;
import io.merapi.scheduler.framework.NodeScorePlugin;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Packs some resources and spreads others, and keeps other pods from crowding out those that need a scarce one. */
public record ResourceStrategyFitPlugin(StrategyFit settings, ResourceIndex resources)
        implements NodeScorePlugin, DynamicScorePlugin, DynamicFilterPlugin {
    @Override
    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        return strategyScore(pod, node, used, this::configuredStrategy) + scarceResourceScore(node);
    }

    /** A pod's own strategy replaces the configured one. */
    @Override
    public void addScores(PodContext pod, PerNodeChecks checks) {
        PodConstraints.PluginAnnotations pluginAnnotations = pod.constraints().pluginAnnotations();
        if (!pluginAnnotations.strategy().isEmpty()) {
            Shape shape = pod.podSetKey().shape();
            checks.addScore(1, PerNodeChecks.Normalization.NONE, node -> {
                NodeTraits traits = requireNonNull(node.nodeClass()).traits();
                return strategyScore(
                                shape,
                                traits,
                                node.used(),
                                resource -> new StrategyFit.Strategy(
                                        pluginAnnotations.strategy().equals("MostAllocated"),
                                        pluginAnnotations.strategyWeights().isEmpty()
                                                ? configuredStrategy(resource).weight()
                                                : pluginAnnotations
                                                        .strategyWeights()
                                                        .getOrDefault(resources.name(resource), 0)))
                        - strategyScore(shape, traits, node.used(), this::configuredStrategy);
            });
        }
    }

    @Override
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        ResourceVector request = pod.podSetKey().shape().request();
        settings.companions().forEach((name, each) -> {
            int resource = resources.position(name);
            if (request.get(resource) == 0 && !pod.isAssigned()) {
                checks.require(
                        node -> {
                            ResourceVector left = node.free().minus(request);
                            return left.get(ResourceIndex.CPU) >= 1e3 * each.cores() * left.get(resource)
                                    && left.get(ResourceIndex.MEMORY) >= 1e9 * each.gigabytes() * left.get(resource);
                        },
                        () -> "keep their free cpu and memory for their idle " + name);
            }
        });
    }

    private double strategyScore(
            Shape pod, NodeTraits node, ResourceVector used, IntFunction<StrategyFit.Strategy> strategies) {
        double sum = 0;
        long weights = 0;
        for (int resource : pod.request()
                .positiveResources()
                .filter(each -> each != ResourceIndex.PODS)
                .toArray()) {
            StrategyFit.Strategy strategy = strategies.apply(resource);
            double fullness = node.fullness(resource, used, pod);
            sum += strategy.weight() * (strategy.packs() ? fullness : 1 - fullness);
            weights += strategy.weight();
        }
        return weights == 0 ? 0 : 100.0 * settings.weight() * sum / weights;
    }

    /** An exact name goes before the longest prefix. */
    private StrategyFit.Strategy configuredStrategy(int resource) {
        String name = resources.name(resource);
        return Optional.ofNullable(settings.strategies().get(name))
                .or(() -> settings.strategies().entrySet().stream()
                        .filter(entry -> entry.getKey().endsWith("*")
                                && name.startsWith(entry.getKey()
                                        .substring(0, entry.getKey().length() - 1)))
                        .max(Comparator.comparingInt(entry -> entry.getKey().length()))
                        .map(Map.Entry::getValue))
                .orElse(new StrategyFit.Strategy(false, 0));
    }

    private double scarceResourceScore(NodeTraits node) {
        long all = 0;
        long absent = 0;
        for (var scarce : settings.scarce().entrySet()) {
            all += scarce.getValue();
            absent += node.allocatable().get(resources.position(scarce.getKey())) == 0 ? scarce.getValue() : 0;
        }
        return all == 0 ? 0 : 100.0 * settings.scarceWeight() * absent / all;
    }
}
