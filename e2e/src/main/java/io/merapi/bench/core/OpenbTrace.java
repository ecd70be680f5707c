package io.merapi.bench.core;

import io.merapi.api.WireValues;
import io.merapi.bench.csv.CsvFile;
import io.merapi.sandbox.host.SandboxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * The GPU nodes of Alibaba's trace "openb", and one of its lists of pods. CPU is in millicores, memory in MiB, and GPUs
 * in thousandths of a card.
 */
record OpenbTrace(List<TraceNode> nodes, List<TracePod> pods) {
    static final int WHOLE_CARD = 1000;

    /** Pods arrive until they have asked for this percentage of the GPUs. */
    static final int FINAL_DEMAND_PERCENT = 130;

    record TraceNode(String name, int cpu, int memory, int cards, String model) {}

    /**
     * @param share what it needs of each of its cards
     * @param models the GPU models that will do, or empty for any
     */
    record TracePod(int cpu, int memory, int cards, int share, List<String> models) {
        long gpus() {
            return (long) cards * share;
        }
    }

    /** Keeps one node in every {@code shrink}. */
    static OpenbTrace read(Path folder, String list, int shrink) {
        List<TraceNode> nodes = CsvFile.read(
                folder.resolve("openb_node_list_gpu_node.csv"),
                row -> new TraceNode(
                        row.text("sn"),
                        row.count("cpu_milli"),
                        row.count("memory_mib"),
                        row.count("gpu"),
                        row.text("model")));
        Path file = folder.resolve("openb_pod_list_" + list + ".csv");
        List<TracePod> pods = CsvFile.read(
                file,
                row -> new TracePod(
                        row.count("cpu_milli"),
                        row.count("memory_mib"),
                        row.count("num_gpu"),
                        row.count("gpu_milli"),
                        WireValues.splitList(row.text("gpu_spec"), "\\|")));
        if (pods.stream().mapToLong(TracePod::gpus).sum() <= 0) {
            throw new SandboxException(file + " has no pod that asks for a GPU");
        }
        return new OpenbTrace(
                IntStream.range(0, nodes.size())
                        .filter(index -> index % shrink == 0)
                        .mapToObj(nodes::get)
                        .toList(),
                pods);
    }

    long gpus() {
        return nodes.stream()
                .mapToLong(node -> (long) node.cards() * WHOLE_CARD)
                .sum();
    }

    /** The pods in a random order, followed by random copies of them, for as long as they stay within the final demand. */
    List<TracePod> arrivals(long seed) {
        var random = new Random(seed);
        List<TracePod> shuffled = new ArrayList<>(pods);
        Collections.shuffle(shuffled, random);
        List<TracePod> arrivals = new ArrayList<>();
        for (long left = gpus() * FINAL_DEMAND_PERCENT / 100; ; ) {
            TracePod next = shuffled.get(arrivals.size() < pods.size() ? arrivals.size() : random.nextInt(pods.size()));
            left -= next.gpus();
            if (left < 0) {
                return arrivals;
            }
            arrivals.add(next);
        }
    }
}
