package io.merapi.scheduler.resources;

import io.merapi.api.Keys;
import io.merapi.api.gpu.NodeGpuResource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Converts vendors' GPU resources to derived resources, for one pool of nodes. For example, on nodes where 4 pods share
 * each H100, one {@code nvidia.com/gpu} counts as a quarter of a GPU, both in total and of the kind h100.
 */
public final class GpuAccountingRates {
    private static final int NO_KIND = -1;
    private static final Rate WHOLE = new Rate(ResourceIndex.ONE_GPU, NO_KIND);

    /** {@code kind} is the position of the derived resource for the GPU's kind. */
    private record Rate(long gpuFraction, int kind) {
        Rate min(Rate other) {
            return new Rate(Math.min(gpuFraction, other.gpuFraction), kind == other.kind ? kind : NO_KIND);
        }
    }

    private final ResourceIndex resources;
    private final Map<Integer, Rate> rates = new TreeMap<>();

    public GpuAccountingRates(ResourceIndex resources, List<NodeGpuResource> offers) {
        this.resources = resources;
        offers.forEach(offer -> rates.put(
                resources.registerGpu(offer.resource()),
                new Rate(
                        offer.fractionOf(ResourceIndex.ONE_GPU),
                        offer.kind().isEmpty() ? NO_KIND : resources.position(Keys.GPU_OF_KIND + offer.kind()))));
    }

    /**
     * The lowest rate of each resource among several pools. It is used for a pod whose pool has not been chosen yet.
     */
    public static GpuAccountingRates minimum(ResourceIndex resources, Stream<GpuAccountingRates> all) {
        var least = new GpuAccountingRates(resources, List.of());
        all.forEach(each -> each.rates.forEach((resource, rate) -> least.rates.merge(resource, rate, Rate::min)));
        return least;
    }

    /** The positions of the vendors' GPU resources that the nodes offer. */
    public Set<Integer> offered() {
        return rates.keySet();
    }

    public boolean offersAllGpusOf(ResourceVector vector) {
        return vector.positiveResources().filter(resources::isGpu).allMatch(rates::containsKey);
    }

    /** What one unit of the resource counts as, where {@link ResourceIndex#ONE_GPU} is a whole GPU. */
    public long gpuFraction(int resource) {
        return rates.getOrDefault(resource, WHOLE).gpuFraction();
    }

    /**
     * How many GPUs a vector with derived resources has under one vendor's resource. Units do not tell that where pods
     * book different parts of a card, so the resource's kind is used if it has one.
     */
    public long gpusOf(int resource, ResourceVector vector) {
        Rate rate = rates.getOrDefault(resource, WHOLE);
        return rate.kind() == NO_KIND
                ? ResourceVector.product(vector.get(resource), rate.gpuFraction())
                : vector.get(rate.kind());
    }

    /** Returns the vector with its derived resources filled in, each unit counting as an equal part of its card. */
    public ResourceVector withDerived(ResourceVector vector) {
        return withDerived(vector, Map.of());
    }

    /** {@code gpus} says what the units of some resources count for in all, in place of their equal parts. */
    public ResourceVector withDerived(ResourceVector vector, Map<Integer, Long> gpus) {
        if (!resources.hasGpus(vector)) {
            return vector;
        }
        Map<Integer, Long> derived = new HashMap<>();
        vector.positiveResources().filter(resources::isGpu).forEach(resource -> {
            Rate rate = rates.getOrDefault(resource, WHOLE);
            long gpuFraction =
                    gpus.getOrDefault(resource, ResourceVector.product(vector.get(resource), rate.gpuFraction()));
            derived.merge(ResourceIndex.ANY_GPU, gpuFraction, ResourceVector::sum);
            derived.merge(rate.kind(), gpuFraction, ResourceVector::sum);
        });
        return vector.max(ResourceVector.of(
                Collections.max(derived.keySet()) + 1, resource -> derived.getOrDefault(resource, 0L)));
    }
}
