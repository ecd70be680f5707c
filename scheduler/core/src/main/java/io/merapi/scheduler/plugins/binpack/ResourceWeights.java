package io.merapi.scheduler.plugins.binpack;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.config.ConfigSection;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntToDoubleFunction;

/** How much each resource counts in a bin-packing score. A resource that is not named counts 0, unless it is a GPU. */
public record ResourceWeights(Map<String, Integer> byName) {
    /** Scattered free GPUs cost far more than scattered free CPU, so by default GPUs outweigh it. */
    private static final int DEFAULT_GPU_WEIGHT = 10;

    /**
     * Reads the arguments {@code cpu}, {@code memory}, {@code resources} and {@code resources.NAME}, each after the
     * prefix.
     */
    public static ResourceWeights parse(ConfigSection arguments, String prefix) {
        var weights = new HashMap<String, Integer>();
        weights.put(Quantities.CPU, arguments.nonNegativeInt(prefix + "cpu").orElse(1));
        weights.put(
                Quantities.MEMORY, arguments.nonNegativeInt(prefix + "memory").orElse(1));
        for (String resource : arguments.commaSeparated(prefix + "resources")) {
            weights.put(
                    resource,
                    arguments.nonNegativeInt(prefix + "resources." + resource).orElse(1));
        }
        return new ResourceWeights(Map.copyOf(weights));
    }

    /** The weighted mean of the utilization, from 0 to 1, over the resources that are requested. */
    public double meanUtilization(ResourceIndex resources, ResourceVector requested, IntToDoubleFunction utilization) {
        double sum = 0;
        long weights = 0;
        for (int resource = 0; resource < requested.size(); resource++) {
            if (requested.get(resource) > 0) {
                int weight = byName.getOrDefault(
                        resources.name(resource), resources.isGpu(resource) ? DEFAULT_GPU_WEIGHT : 0);
                sum += weight * utilization.applyAsDouble(resource);
                weights += weight;
            }
        }
        return weights == 0 ? 0 : sum / weights;
    }
}
