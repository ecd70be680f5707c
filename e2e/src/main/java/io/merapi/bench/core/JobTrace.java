package io.merapi.bench.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A reproducible sequence of job arrivals for a cluster of 64 nodes with 8 GPUs each. Times are in seconds from the
 * start.
 */
record JobTrace(List<Arrival> arrivals, long length) {
    static final int NODES = 64;
    static final int GPUS_PER_NODE = 8;
    static final int LONGEST_RUN = 3600;

    private static final int SHORTEST_RUN = 120;

    /** For each number of GPUs, the percentage of gangs that request it. */
    private static final SortedMap<Integer, Integer> PERCENT_BY_GPUS =
            new TreeMap<>(Map.of(1, 40, 4, 24, 8, 20, 32, 11, 128, 4, 256, 1));

    record Arrival(long time, int gpus, int runSeconds, int estimateSeconds) {}

    /**
     * Run times are log-uniform between 2 minutes and 1 hour. Each job's estimate is up to 50% too high, and never too
     * low.
     */
    static JobTrace generate(int jobs, double load) {
        var random = new SplittableRandom(1);
        List<Integer> sizes = PERCENT_BY_GPUS.entrySet().stream()
                .flatMap(size -> Collections.nCopies(size.getValue(), size.getKey()).stream())
                .toList();
        List<Arrival> unscaled = new ArrayList<>();
        long clock = 0;
        for (int job = 0; job < jobs; job++) {
            clock += Math.round(1e6 * random.nextExponential());
            int runs = (int) (SHORTEST_RUN * Math.pow((double) LONGEST_RUN / SHORTEST_RUN, random.nextDouble()));
            // The first job has the largest size, so that even the shortest trace contains one.
            int gpus = job == 0 ? PERCENT_BY_GPUS.lastKey() : sizes.get(random.nextInt(sizes.size()));
            unscaled.add(new Arrival(
                    clock, gpus, runs, Math.min(LONGEST_RUN, (int) (runs * random.nextDouble(1, 1.5)))));
        }
        double length = unscaled.stream()
                        .mapToDouble(job -> (double) job.gpus() * job.runSeconds())
                        .sum()
                / (load * NODES * GPUS_PER_NODE);
        double scale = length / (double) clock;
        return new JobTrace(
                unscaled.stream()
                        .map(job -> new Arrival(
                                (long) (job.time() * scale), job.gpus(), job.runSeconds(), job.estimateSeconds()))
                        .toList(),
                (long) length);
    }

    /**
     * Returns this trace followed by a copy of itself. New random arrivals would make the worst wait longer by chance
     * alone.
     */
    JobTrace twice() {
        return new JobTrace(
                Stream.concat(
                                arrivals.stream(),
                                arrivals.stream()
                                        .map(job -> new Arrival(
                                                job.time() + length,
                                                job.gpus(),
                                                job.runSeconds(),
                                                job.estimateSeconds())))
                        .toList(),
                2 * length);
    }
}
