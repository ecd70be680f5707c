package io.merapi.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.merapi.bench.client.Connection;
import io.merapi.bench.client.Workers;
import io.merapi.bench.results.Cost;
import io.merapi.sandbox.Patience;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads what the processes and the API server have counted, from when it was made. */
final class Meter {
    private static final Duration POLL = Duration.ofMillis(500);
    private static final Duration QUIET = Duration.ofSeconds(2);

    /** A system that repeats its events for as long as anything waits is never quiet. */
    private static final Duration EVENTS_ALONE = Duration.ofSeconds(30);

    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"]*)\"");
    private static final Set<String> WRITES = Set.of("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION");

    private final Workers workers;
    private final Map<String, Proc> procs;
    private final Map<String, Long> writesBefore;
    private final Map<String, Double> cpuBefore;
    private Map<String, Double> cpuTimed = Map.of();

    Meter(Workers workers, Map<String, Proc> procs) throws IOException {
        this.workers = workers;
        this.procs = procs;
        this.writesBefore = totalWrites();
        for (Proc process : procs.values()) {
            process.resetPeak();
        }
        this.cpuBefore = totalCpu();
    }

    void timedPartEnded() throws IOException {
        cpuTimed = totalCpu();
    }

    /** Waits until nothing but leases is written, and counts up to the last write. */
    Cost untilQuiet(Duration limit) throws IOException {
        var watch = new Object() {
            Map<String, Long> writes = writesBefore;
            Map<String, Double> cpu = totalCpu();
            Instant lastWrite = Instant.now();
            Instant lastBesideEvents = lastWrite;

            boolean isOver() throws IOException {
                Map<String, Double> cpuNow = totalCpu();
                Map<String, Long> now = totalWrites();
                Map<String, Long> fresh = since(writes, now);
                writes = now;
                if (Cost.count(fresh, Cost.LEASES) > 0) {
                    cpu = cpuNow;
                    lastWrite = Instant.now();
                }
                if (Cost.count(fresh, Cost.LEASES, Cost.EVENTS) > 0) {
                    lastBesideEvents = lastWrite;
                }
                return isQuiet() || lastBesideEvents.plus(EVENTS_ALONE).isBefore(lastWrite);
            }

            boolean isQuiet() {
                return lastWrite.plus(QUIET).isBefore(Instant.now());
            }
        };
        Patience.within(limit, POLL, watch::isOver);
        return cost(watch.cpu, watch.writes, watch.isQuiet());
    }

    Cost soFar() throws IOException {
        Map<String, Double> cpu = totalCpu();
        Map<String, Long> writes = totalWrites();
        return cost(cpu, writes, Cost.count(since(writesBefore, writes), Cost.LEASES) == 0);
    }

    private Cost cost(Map<String, Double> cpu, Map<String, Long> writes, boolean quiet) throws IOException {
        var processes = new LinkedHashMap<String, Cost.OfProcess>();
        for (var process : procs.entrySet()) {
            String name = process.getKey();
            double before = requireNonNull(cpuBefore.get(name));
            double after = requireNonNull(cpu.get(name));
            processes.put(
                    name,
                    new Cost.OfProcess(
                            cpuTimed.getOrDefault(name, after) - before,
                            after - before,
                            process.getValue().peakMib()));
        }
        return new Cost(processes, since(writesBefore, writes), quiet);
    }

    private Map<String, Double> totalCpu() throws IOException {
        var seconds = new HashMap<String, Double>();
        for (var process : procs.entrySet()) {
            seconds.put(process.getKey(), process.getValue().cpuSeconds());
        }
        return seconds;
    }

    private Map<String, Long> totalWrites() throws IOException {
        try (Connection connection = workers.connect()) {
            return writesIn(new String(connection.get("/metrics", "text/plain"), UTF_8));
        }
    }

    /** Refused writes and dry runs count too: they cost the API server as well. */
    static Map<String, Long> writesIn(String metrics) {
        var writes = new TreeMap<String, Long>();
        metrics.lines()
                .filter(line -> line.startsWith("apiserver_request_total{"))
                .forEach(line -> {
                    Map<String, String> labels = LABEL.matcher(line)
                            .results()
                            .collect(Collectors.toMap(label -> label.group(1), label -> label.group(2)));
                    String verb = labels.getOrDefault("verb", "");
                    String subresource = labels.getOrDefault("subresource", "");
                    if (WRITES.contains(verb)) {
                        writes.merge(
                                labels.get("resource") + (subresource.isEmpty() ? "" : "/" + subresource) + " " + verb,
                                (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)),
                                Long::sum);
                    }
                });
        return writes;
    }

    private static Map<String, Long> since(Map<String, Long> before, Map<String, Long> after) {
        var fresh = new TreeMap<>(after);
        fresh.replaceAll((kind, count) -> count - before.getOrDefault(kind, 0L));
        fresh.values().removeIf(count -> count == 0);
        return fresh;
    }
}
