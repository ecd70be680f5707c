package io.merapi.scheduler.plugins.resourcestrategyfit;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.framework.Plugin;
import io.merapi.scheduler.framework.PluginFactory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * The arguments of the resource-strategy-fit plugin.
 *
 * @param strategies by resource name, or by a prefix that ends in {@code *}
 * @param scarceWeight the weight of the score for avoiding nodes with scarce resources ({@code sra})
 * @param scarceResources the weight of each scarce resource within that score
 * @param keptFreePerUnit by resource name, what must stay free for each idle unit of it ({@code proportional})
 */
record ResourceStrategyFitSettings(
        int weight,
        Map<String, ScoringStrategy> strategies,
        int scarceWeight,
        Map<String, Integer> scarceResources,
        Map<String, CpuAndMemory> keptFreePerUnit)
        implements PluginFactory {
    /** How one resource is scored: MostAllocated packs it, and LeastAllocated spreads it. */
    record ScoringStrategy(boolean mostAllocated, int weight) {}

    /** The CPU and memory that a node keeps free for one idle unit of a resource, such as one GPU. */
    record CpuAndMemory(double cores, double gigabytes) {}

    static ResourceStrategyFitSettings parse(ConfigSection arguments) {
        Map<String, ScoringStrategy> strategies = strategies(arguments.nested("resources"));
        ConfigSection sra = arguments.nested("sra");
        ConfigSection weights = sra.nested("resourceWeight");
        ConfigSection proportional = arguments.nested("proportional");
        ConfigSection proportions = proportional.nested("resourceProportion");
        var settings = new ResourceStrategyFitSettings(
                arguments.nonNegativeInt("resourceStrategyFitWeight").orElse(10),
                strategies,
                sra.nonNegativeInt("weight").orElse(1),
                ifEnabled(sra, resource -> weights.nonNegativeInt(resource).orElse(1)),
                ifEnabled(
                        proportional,
                        resource -> new CpuAndMemory(
                                proportions.nonNegativeNumber(resource + ".cpu").orElse(1.0),
                                proportions
                                        .nonNegativeNumber(resource + ".memory")
                                        .orElse(1.0))));
        List.of(sra, weights, proportional, proportions).forEach(ConfigSection::warnOfUnknownKeys);
        return settings;
    }

    private static Map<String, ScoringStrategy> strategies(ConfigSection resources) {
        var strategies = new TreeMap<String, ScoringStrategy>();
        for (String resource : resources.keys()) {
            ConfigSection entry = resources.nested(resource);
            Optional<String> type = entry.argument(
                    "type",
                    "MostAllocated or LeastAllocated",
                    text -> Optional.of(text).filter(Set.of("MostAllocated", "LeastAllocated")::contains));
            strategies.put(
                    resource,
                    new ScoringStrategy(
                            type.equals(Optional.of("MostAllocated")),
                            entry.nonNegativeInt("weight").orElse(1)));
            entry.warnOfUnknownKeys();
        }
        if (strategies.isEmpty()) {
            List.of(Quantities.CPU, Quantities.MEMORY)
                    .forEach(resource -> strategies.put(resource, new ScoringStrategy(false, 1)));
        }
        return strategies;
    }

    /** The values are read even if the feature is off, so that they cause no warnings of unknown keys. */
    private static <V> Map<String, V> ifEnabled(ConfigSection feature, Function<String, V> perResource) {
        var values = new TreeMap<String, V>();
        feature.commaSeparated("resources").forEach(resource -> values.put(resource, perResource.apply(resource)));
        return feature.flag("enable").orElse(false) ? values : Map.of();
    }

    @Override
    public List<Plugin> create(ClusterCache cache) {
        return List.of(new ResourceStrategyFitPlugin(this, cache.resources()));
    }
}
