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

/** What a unit of each vendor's resource counts for on some nodes: a whole GPU or part of one, and of which kind. */
public final class GpuAccountingRates {
    private static final int NO_KIND = -1;
    private static final Rate WHOLE = new Rate(ResourceIndex.ONE_GPU, NO_KIND);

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
                        ResourceIndex.ONE_GPU / offer.sharedBy(),
                        offer.kind().isEmpty() ? NO_KIND : resources.position(Keys.GPU_OF_KIND + offer.kind()))));
    }

    /** Rates that charge only what is certain while it is open which of these will apply. */
    public static GpuAccountingRates minimum(ResourceIndex resources, Stream<GpuAccountingRates> all) {
        var least = new GpuAccountingRates(resources, List.of());
        all.forEach(each -> each.rates.forEach((resource, rate) -> least.rates.merge(resource, rate, Rate::min)));
        return least;
    }

    /** The vendors' resources that the nodes offer. */
    public Set<Integer> offered() {
        return rates.keySet();
    }

    /** Whether all the GPUs among the amounts are offered. */
    public boolean offersAllGpusOf(ResourceVector resourceVector) {
        return resourceVector.positiveResources().filter(resources::isGpu).allMatch(rates::containsKey);
    }

    /** Of one unit, in the derived resources. */
    public long gpuFraction(int resource) {
        return rates.getOrDefault(resource, WHOLE).gpuFraction();
    }

    /** The amounts with their derived resources filled in. Doing it twice changes nothing. */
    public ResourceVector withDerived(ResourceVector resourceVector) {
        if (!resources.hasGpus(resourceVector)) {
            return resourceVector;
        }
        Map<Integer, Long> derived = new HashMap<>();
        resourceVector.positiveResources().filter(resources::isGpu).forEach(resource -> {
            Rate rate = rates.getOrDefault(resource, WHOLE);
            long gpuFraction = ResourceVector.product(resourceVector.get(resource), rate.gpuFraction());
            derived.merge(ResourceIndex.ANY_GPU, gpuFraction, ResourceVector::sum);
            derived.merge(rate.kind(), gpuFraction, ResourceVector::sum);
        });
        return resourceVector.max(ResourceVector.of(
                Collections.max(derived.keySet()) + 1, resource -> derived.getOrDefault(resource, 0L)));
    }
}
