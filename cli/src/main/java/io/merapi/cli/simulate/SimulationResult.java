package io.merapi.cli.simulate;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The result of a simulation. The components are the fields of the JSON output, and times are seconds after {@code
 * from}.
 *
 * @param lasted until the last pod started or ended
 * @param jobs those that had a pod start or end, and those that still wait
 * @param utilisation by resource, from 0 to 1
 */
public record SimulationResult(
        String from,
        long lasted,
        List<JobOutcome> jobs,
        List<JobEviction> evictions,
        List<QueueWaitTimes> queues,
        Map<String, Double> utilisation) {
    /**
     * What happened to one job. {@code waited} counts from its creation, and {@code nodes} has the number of its pods
     * on each node. {@code workload} is its name for people, which differs from {@code name} for an automatic PodGroup.
     */
    public record JobOutcome(
            String namespace,
            String name,
            String workload,
            String queue,
            String phase,
            @Nullable Long start,
            @Nullable Long waited,
            @Nullable Long end,
            Map<String, Integer> nodes,
            String reason,
            String message) {}

    /** Pods of one job that were evicted together. */
    public record JobEviction(
            String namespace, String name, String workload, long time, List<String> pods, String cause) {}

    /** How long the jobs of one queue that started had to wait, in seconds. */
    public record QueueWaitTimes(String queue, int started, long mean, long p95, long longest) {
        static List<QueueWaitTimes> byQueue(List<JobOutcome> outcomes) {
            Map<String, List<Long>> waits = new TreeMap<>();
            outcomes.forEach(outcome -> Optional.ofNullable(outcome.waited())
                    .ifPresent(waited -> waits.computeIfAbsent(outcome.queue(), _ -> new ArrayList<>())
                            .add(waited)));
            return waits.entrySet().stream()
                    .map(queue -> {
                        long[] sorted = queue.getValue().stream()
                                .mapToLong(waited -> waited)
                                .sorted()
                                .toArray();
                        return new QueueWaitTimes(
                                queue.getKey(),
                                sorted.length,
                                Arrays.stream(sorted).sum() / sorted.length,
                                sorted[Math.ceilDiv(sorted.length * 95, 100) - 1],
                                sorted[sorted.length - 1]);
                    })
                    .toList();
        }
    }
}
