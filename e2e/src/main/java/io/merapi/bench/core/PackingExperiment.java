package io.merapi.bench.core;

import io.merapi.bench.core.OpenbTrace.TracePod;
import io.merapi.bench.core.PackingLedger.FreeNode;
import io.merapi.bench.core.PackingLedger.Placement;
import io.merapi.bench.csv.CsvFile;
import io.merapi.bench.results.PackingResult;
import io.merapi.bench.results.PackingResult.Allocation;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * The experiment of "Beware of Fragmentation" (Weng and others, USENIX ATC 2023). Pods arrive one at a time, never end,
 * and are dropped if they do not fit. The result is the percentage of the GPUs that is allocated. It is exact, and the
 * same on every machine.
 */
public record PackingExperiment(Path folder, int shrink) {
    public static final List<String> POD_LISTS =
            List.of("default", "cpu250", "gpushare40", "gpushare100", "gpuspec33", "multigpu50");

    private static final int FIRST_SEED = 42;
    private static final int SEEDS = 10;
    private static final String PUBLISHED_BEST_FIT = "05-BestFit";
    private static final String PUBLISHED_FGD = "06-FGD";

    // The paper's best fit measures what is free against the largest node.
    private static final double MOST_CPU = 128_000;
    private static final double MOST_GPUS = 8 * OpenbTrace.WHOLE_CARD;

    /** Throws unless the folder has every file that the experiment reads. */
    public static void checkFiles(Path folder) {
        for (String list : POD_LISTS) {
            var _ = OpenbTrace.read(folder, list, 1);
            var _ = published(folder, list, PUBLISHED_FGD);
        }
    }

    public PackingResult run(String list) {
        OpenbTrace trace = OpenbTrace.read(folder, list, shrink);
        Allocation publishedBestFit = published(folder, list, PUBLISHED_BEST_FIT);
        Allocation publishedFgd = published(folder, list, PUBLISHED_FGD);
        List<Long> seeds = LongStream.range(FIRST_SEED, FIRST_SEED + Math.ceilDiv(SEEDS, shrink))
                .boxed()
                .toList();
        List<Allocation> merapi =
                seeds.stream().map(seed -> onScheduler(trace, seed)).toList();
        DoubleSummaryStatistics range =
                merapi.stream().mapToDouble(Allocation::atFullDemand).summaryStatistics();
        return new PackingResult(
                list,
                Allocation.mean(merapi),
                range.getMin(),
                range.getMax(),
                Allocation.mean(
                        seeds.stream().map(seed -> byBestFit(trace, seed)).toList()),
                publishedBestFit,
                publishedFgd);
    }

    static Allocation onScheduler(OpenbTrace trace, long seed) {
        return play(trace, seed, new PackingLedger(trace.nodes()), new OpenbCluster(trace.nodes())::submit);
    }

    /** The paper's best fit on our order of pods, which shows how far the two sets of figures can be compared. */
    static Allocation byBestFit(OpenbTrace trace, long seed) {
        var ledger = new PackingLedger(trace.nodes());
        return play(
                trace,
                seed,
                ledger,
                pod -> ledger.nodes().stream()
                        .filter(free -> free.fits(pod))
                        .max(Comparator.comparingInt(free -> bestFitScore(free, pod)))
                        .map(free -> new Placement(free.node.name(), free.fullestCardsFor(pod))));
    }

    private static int bestFitScore(FreeNode free, TracePod pod) {
        return (int) (100 - 50 * ((free.cpu() - pod.cpu()) / MOST_CPU + (free.gpus() - pod.gpus()) / MOST_GPUS));
    }

    private static Allocation play(
            OpenbTrace trace, long seed, PackingLedger ledger, Function<TracePod, Optional<Placement>> policy) {
        double onePercent = (double) trace.gpus() / 100;
        NavigableMap<Long, DoubleSummaryStatistics> allocatedByDemand = new TreeMap<>();
        long demand = 0;
        for (TracePod pod : trace.arrivals(seed)) {
            policy.apply(pod).ifPresentOrElse(placement -> ledger.place(pod, placement), () -> ledger.drop(pod));
            demand += pod.gpus();
            allocatedByDemand
                    .computeIfAbsent(Math.round((double) demand / onePercent), _ -> new DoubleSummaryStatistics())
                    .accept((double) ledger.allocatedGpus() / onePercent);
        }
        return new Allocation(
                allocatedAt(100, allocatedByDemand), allocatedAt(OpenbTrace.FINAL_DEMAND_PERCENT, allocatedByDemand));
    }

    /**
     * As in the paper, the mean over the arrivals at which the demand rounds to that percentage. In a shrunk cluster
     * there may be none, and the last percentage before it is used.
     */
    private static double allocatedAt(long percent, NavigableMap<Long, DoubleSummaryStatistics> allocatedByDemand) {
        var nearest = allocatedByDemand.floorEntry(percent);
        return nearest == null ? 0 : nearest.getValue().getAverage();
    }

    private static Allocation published(Path folder, String list, String policy) {
        Path file = folder.resolve("analysis_allo_discrete.csv");
        List<Allocation> runs = CsvFile.read(
                        file,
                        row -> row.text("workload").equals("openb_pod_list_" + list)
                                        && row.text("sc_policy").equals(policy)
                                ? Optional.of(new Allocation(row.number("100"), row.number("130")))
                                : Optional.<Allocation>empty())
                .stream()
                .flatMap(Optional::stream)
                .toList();
        return Allocation.mean(runs);
    }
}
