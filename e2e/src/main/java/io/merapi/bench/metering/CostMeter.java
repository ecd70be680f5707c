package io.merapi.bench.metering;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.merapi.bench.client.HttpConnection;
import io.merapi.bench.client.RequestPool;
import io.merapi.bench.results.RunCost;
import io.merapi.sandbox.host.Await;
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

/**
 * Measures the CPU time and peak memory of each process, and the writes that the API server receives, from the moment
 * it is created.
 */
public final class CostMeter {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(500);
    private static final Duration QUIET_PERIOD = Duration.ofSeconds(2);

    /**
     * Stops waiting after only Events have been written for this long: some systems repeat Events for as long as a pod
     * is pending.
     */
    private static final Duration MAX_EVENTS_ONLY_PERIOD = Duration.ofSeconds(30);

    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"([^\"]*)\"");
    private static final Set<String> WRITE_VERBS =
            Set.of("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION");

    private final RequestPool requests;
    private final Map<String, ProcessStats> processes;
    private final Map<String, Long> writesBefore;
    private final Map<String, Double> cpuBefore;
    private Map<String, Double> cpuAtTimedEnd = Map.of();

    public CostMeter(RequestPool requests, Map<String, ProcessStats> processes) throws IOException {
        this.requests = requests;
        this.processes = processes;
        this.writesBefore = totalWrites();
        for (ProcessStats process : processes.values()) {
            process.resetPeak();
        }
        this.cpuBefore = totalCpu();
    }

    public void timedPartEnded() throws IOException {
        cpuAtTimedEnd = totalCpu();
    }

    /**
     * Waits until nothing but Leases and UsageRecords has been written for 2 seconds, and returns the cost up to the last
     * other write.
     */
    public RunCost costUntilQuiet(Duration limit) throws IOException {
        var progress = new Object() {
            Map<String, Long> writes = writesBefore;
            Map<String, Double> cpu = totalCpu();
            Instant lastWrite = Instant.now();
            Instant lastNonEventWrite = lastWrite;

            boolean isOver() throws IOException {
                Map<String, Double> cpuNow = totalCpu();
                Map<String, Long> now = totalWrites();
                Map<String, Long> newWrites = difference(writes, now);
                writes = now;
                if (RunCost.countNonPeriodicWrites(newWrites) > 0) {
                    cpu = cpuNow;
                    lastWrite = Instant.now();
                }
                if (RunCost.countWrites(newWrites, RunCost.LEASES, RunCost.USAGE_RECORDS, RunCost.EVENTS) > 0) {
                    lastNonEventWrite = lastWrite;
                }
                return isQuiet()
                        || lastNonEventWrite.plus(MAX_EVENTS_ONLY_PERIOD).isBefore(lastWrite);
            }

            boolean isQuiet() {
                return lastWrite.plus(QUIET_PERIOD).isBefore(Instant.now());
            }
        };
        Await.isTrueWithin(limit, POLL_INTERVAL, progress::isOver);
        return cost(progress.cpu, progress.writes, progress.isQuiet());
    }

    public RunCost costSoFar() throws IOException {
        Map<String, Double> cpu = totalCpu();
        Map<String, Long> writes = totalWrites();
        return cost(cpu, writes, RunCost.countNonPeriodicWrites(difference(writesBefore, writes)) == 0);
    }

    private RunCost cost(Map<String, Double> cpu, Map<String, Long> writes, boolean quiet) throws IOException {
        var costs = new LinkedHashMap<String, RunCost.ProcessCost>();
        for (var process : processes.entrySet()) {
            String name = process.getKey();
            double before = requireNonNull(cpuBefore.get(name));
            double after = requireNonNull(cpu.get(name));
            costs.put(
                    name,
                    new RunCost.ProcessCost(
                            cpuAtTimedEnd.getOrDefault(name, after) - before,
                            after - before,
                            process.getValue().peakMib()));
        }
        return new RunCost(costs, difference(writesBefore, writes), quiet);
    }

    private Map<String, Double> totalCpu() throws IOException {
        var seconds = new HashMap<String, Double>();
        for (var process : processes.entrySet()) {
            seconds.put(process.getKey(), process.getValue().cpuSeconds());
        }
        return seconds;
    }

    private Map<String, Long> totalWrites() throws IOException {
        try (HttpConnection connection = requests.connect()) {
            return parseWriteCounts(new String(connection.get("/metrics", "text/plain"), UTF_8));
        }
    }

    /**
     * Counts writes by resource and verb from the API server's metrics. Rejected writes and dry runs are included,
     * since they load the API server too.
     */
    static Map<String, Long> parseWriteCounts(String metrics) {
        var writes = new TreeMap<String, Long>();
        metrics.lines()
                .filter(line -> line.startsWith("apiserver_request_total{"))
                .forEach(line -> {
                    Map<String, String> labels = LABEL.matcher(line)
                            .results()
                            .collect(Collectors.toMap(label -> label.group(1), label -> label.group(2)));
                    String verb = labels.getOrDefault("verb", "");
                    String subresource = labels.getOrDefault("subresource", "");
                    if (WRITE_VERBS.contains(verb)) {
                        writes.merge(
                                labels.get("resource") + (subresource.isEmpty() ? "" : "/" + subresource) + " " + verb,
                                (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)),
                                Long::sum);
                    }
                });
        return writes;
    }

    private static Map<String, Long> difference(Map<String, Long> before, Map<String, Long> after) {
        var newWrites = new TreeMap<>(after);
        newWrites.replaceAll((kind, count) -> count - before.getOrDefault(kind, 0L));
        newWrites.values().removeIf(count -> count == 0);
        return newWrites;
    }
}
