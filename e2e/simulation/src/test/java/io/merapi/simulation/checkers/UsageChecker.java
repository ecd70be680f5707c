package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.usage.UsageRecord;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.random.Fault;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Compares the CPU-seconds in the UsageRecords, for each queue and user, with a count from the history of the pods.
 * They must agree within 1%, apart from what a late watch or a crash is allowed to cost each pod.
 */
public final class UsageChecker {
    /** The key of the pods that got their node without a bind, and so may count under any queue or none. */
    private static final String UNKNOWN = "";

    /** The times in a pod's status are whole seconds. */
    private static final double ROUNDING_SECONDS = 1;

    /** How far a watch can be behind while faults are injected. */
    private static final double LATE_SECONDS = 60;

    /** A pod that ends this shortly before a new leader starts may have lost this much of its use. */
    private static final Duration LOST_IN_A_CRASH = Duration.ofMinutes(6);

    /** One pod's time on its node. */
    private static final class Run {
        final String key;
        final Instant start;
        int leastCpus = Integer.MAX_VALUE;
        int mostCpus;
        boolean ran;

        /** From the end of its grace period, a pod on a dead node is not charged. */
        Instant lostFrom = Instant.MAX;

        Instant end = Instant.MAX;

        Run(String key, Instant start) {
            this.key = key;
            this.start = start;
        }
    }

    private final SimulatedCluster cluster;
    private final List<Instant> elections;
    private final Instant faultsEnd;

    /** @param faultsEnd from when on no watch is behind */
    public UsageChecker(SimulatedCluster cluster, List<Instant> elections, Instant faultsEnd) {
        this.cluster = cluster;
        this.elections = elections;
        this.faultsEnd = faultsEnd;
    }

    /** Call it once every pod has ended, and the records have been written. */
    public void check() {
        Map<String, Double> least = new TreeMap<>();
        Map<String, Double> most = new HashMap<>();
        for (Run run : runs().values()) {
            double lost = elections.stream()
                            .anyMatch(at -> at.isAfter(run.start)
                                    && at.minus(LOST_IN_A_CRASH).isBefore(run.end)
                                    && run.end.isBefore(at.plusSeconds(1)))
                    ? LOST_IN_A_CRASH.toSeconds()
                    : 0;
            double charged = seconds(run.start, run.lostFrom.isBefore(run.end) ? run.lostFrom : run.end);
            least.merge(
                    run.key,
                    run.ran ? run.leastCpus * Math.max(0, charged - lateness(run.start) - lost) : 0,
                    Double::sum);
            most.merge(run.key, run.mostCpus * (seconds(run.start, run.end) + lateness(run.end)), Double::sum);
        }
        Map<String, Double> recorded = recorded();
        least.remove(UNKNOWN);
        recorded.keySet().forEach(key -> least.putIfAbsent(key, 0.0));
        least.forEach((key, lower) -> {
            double upper = most.getOrDefault(key, 0.0) + most.getOrDefault(UNKNOWN, 0.0);
            double seconds = recorded.getOrDefault(key, 0.0);
            InvariantViolation.throwUnless(
                    seconds >= 0.99 * lower && seconds <= 1.01 * upper,
                    () -> "%.0f CPU-seconds are recorded for %s, whose pods had %.0f to %.0f"
                            .formatted(seconds, key, lower, upper));
        });
    }

    private double lateness(Instant at) {
        return at.isBefore(faultsEnd) && cluster.random().faultCounts().containsKey(Fault.LATE_EVENT.name())
                ? LATE_SECONDS
                : ROUNDING_SECONDS;
    }

    private Map<String, Run> runs() {
        Map<String, Run> runs = new LinkedHashMap<>();
        for (ObjectChange change : cluster.store().history()) {
            ObjectView pod = change.object();
            if (pod.kind() != Pod.class || pod.node().isEmpty()) {
                continue;
            }
            Run run = runs.computeIfAbsent(pod.uid(), _ -> new Run(keyOf(change), change.at()));
            if (run.end.equals(Instant.MAX)) {
                run.leastCpus = Math.min(run.leastCpus, pod.request().cpus());
                run.mostCpus = Math.max(run.mostCpus, pod.request().cpus());
                run.ran |= pod.phase().equals("Running");
                if (pod.isTerminating()) {
                    run.lostFrom = Instant.parse(
                            pod.metadata().path("deletionTimestamp").asText());
                }
                run.end = change.deleted() || pod.isFinished() ? change.at() : Instant.MAX;
            }
        }
        return runs;
    }

    private static String keyOf(ObjectChange bind) {
        ObjectView pod = bind.object();
        return bind.author() == Author.SCHEDULER
                ? pod.annotation("merapi.io/bound-user") + " in " + pod.annotation("merapi.io/bound-queue")
                : UNKNOWN;
    }

    private Map<String, Double> recorded() {
        Map<String, Double> seconds = new HashMap<>();
        for (ObjectView day : cluster.store().all(UsageRecord.class)) {
            if (!day.name().startsWith("decayed")) {
                int cpu = day.spec()
                        .path("resources")
                        .valueStream()
                        .map(JsonNode::asText)
                        .toList()
                        .indexOf("cpu");
                for (JsonNode queue : day.spec().path("queues")) {
                    queue.path("users")
                            .forEachEntry((user, amounts) -> seconds.merge(
                                    user + " in " + queue.path("name").asText(),
                                    amounts.path(cpu).asDouble(),
                                    Double::sum));
                }
            }
        }
        return seconds;
    }

    private static double seconds(Instant from, Instant to) {
        return to.getEpochSecond() - from.getEpochSecond() + (to.getNano() - from.getNano()) / 1e9;
    }
}
