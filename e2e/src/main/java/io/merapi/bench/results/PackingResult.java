package io.merapi.bench.results;

import java.util.List;

/**
 * The result of the packing experiment for one list of pods. Each allocation is a mean over the seeds.
 *
 * @param lowest the worst seed's percentage at full demand, as {@code highest} is the best seed's
 * @param bestFit the paper's best fit, on the same pods in the same order as Merapi
 */
public record PackingResult(
        String list,
        Allocation merapi,
        double lowest,
        double highest,
        Allocation bestFit,
        Allocation publishedBestFit,
        Allocation publishedFgd) {
    /** The percentage of the GPUs that is allocated when the pods have asked for 100% of them, and for 130%. */
    public record Allocation(double atFullDemand, double atFinalDemand) {
        /** NaN if there are no runs. */
        public static Allocation mean(List<Allocation> runs) {
            return new Allocation(
                    runs.stream()
                            .mapToDouble(Allocation::atFullDemand)
                            .average()
                            .orElse(Double.NaN),
                    runs.stream()
                            .mapToDouble(Allocation::atFinalDemand)
                            .average()
                            .orElse(Double.NaN));
        }
    }
}
