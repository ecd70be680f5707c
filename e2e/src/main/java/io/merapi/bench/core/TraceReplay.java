package io.merapi.bench.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.bench.results.TraceResult;
import io.merapi.bench.results.TraceResult.SchedulerMode;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Replays a {@link JobTrace} against the scheduler's core on a simulated clock. The results are exact, and the same on
 * every machine.
 */
public final class TraceReplay {
    private static final int JOBS = 3000;
    private static final double SATURATING_LOAD = 1.2;
    private static final double SUSTAINABLE_LOAD = 0.7;
    private static final int RESERVE_AFTER_SECONDS = 600;
    private static final String GPU = "nvidia.com/gpu";

    private static final class ReplayedJob {
        final JobTrace.Arrival arrival;
        final List<Change> objects;
        long start = -1;
        long reservedAt = -1;

        ReplayedJob(JobTrace.Arrival arrival, List<Change> objects) {
            this.arrival = arrival;
            this.objects = objects;
        }

        double waited() {
            return (double) (start - arrival.time());
        }
    }

    private final JobTrace trace;
    private final SchedulerHarness harness = new SchedulerHarness();
    private final Map<String, ReplayedJob> jobs = new LinkedHashMap<>();
    private final NavigableMap<Instant, List<Change>> events = new TreeMap<>();

    private TraceReplay(JobTrace trace, SchedulerMode mode) {
        this.trace = trace;
        eventsAt(0)
                .add(new Change.ConfigLoaded(SchedulerConfigParser.parse(
                        "configurations: [{name: allocate, arguments: {reservation.after: %ds, reservation.limit: %d}}]\n%s"
                                .formatted(
                                        RESERVE_AFTER_SECONDS,
                                        mode == SchedulerMode.NEITHER ? 0 : 4,
                                        mode == SchedulerMode.BACKFILL
                                                ? SchedulerConfig.BUILT_IN
                                                : SchedulerConfig.BUILT_IN.replace(", backfill", "")))));
        eventsAt(0).addAll(SyntheticObjects.queues());
        IntStream.range(0, JobTrace.NODES)
                .forEach(index -> eventsAt(0)
                        .add(SyntheticObjects.node(
                                index,
                                new SyntheticObjects.ResourceSpec("amd64", 64, 524_288, GPU, JobTrace.GPUS_PER_NODE))));
        for (JobTrace.Arrival arrival : trace.arrivals()) {
            int each = Math.min(arrival.gpus(), JobTrace.GPUS_PER_NODE);
            String name = "job-%05d".formatted(jobs.size());
            var job = new ReplayedJob(
                    arrival,
                    SyntheticObjects.gang(
                            name,
                            0,
                            List.of(new SyntheticObjects.TaskSpec(
                                    "worker",
                                    arrival.gpus() / each,
                                    new SyntheticObjects.ResourceSpec("amd64", 4 * each, 16_384 * each, GPU, each))),
                            SyntheticObjects.START.plusSeconds(arrival.time()),
                            Map.of(Keys.RUNNING_ESTIMATE, arrival.estimateSeconds() + "s")));
            jobs.put("bench/" + name, job);
            eventsAt(arrival.time()).addAll(job.objects);
        }
    }

    public static List<TraceResult> replayAll(int shrink) {
        JobTrace sustainable = JobTrace.generate(JOBS / shrink, SUSTAINABLE_LOAD);
        return Stream.of(
                        Map.entry(SATURATING_LOAD, JobTrace.generate(JOBS / shrink, SATURATING_LOAD)),
                        Map.entry(SUSTAINABLE_LOAD, sustainable),
                        Map.entry(SUSTAINABLE_LOAD, sustainable.twice()))
                .flatMap(trace -> Arrays.stream(SchedulerMode.values())
                        .map(mode ->
                                new TraceReplay(trace.getValue(), mode).replay().result(mode, trace.getKey())))
                .toList();
    }

    private TraceReplay replay() {
        Instant wakeAt = null;
        while (!events.isEmpty()) {
            Instant now = wakeAt != null && wakeAt.isBefore(events.firstKey()) ? wakeAt : events.firstKey();
            Plan plan = harness.plan(requireNonNullElse(events.remove(now), List.of()), now);
            wakeAt = plan.wakeAt();
            long second = Duration.between(SyntheticObjects.START, now).toSeconds();
            SchedulerHarness.effects(plan, Effect.Bind.class).stream()
                    .collect(Collectors.groupingBy(Effect.Bind::gang, LinkedHashMap::new, Collectors.toList()))
                    .forEach((gang, binds) -> {
                        ReplayedJob job = requireNonNull(jobs.get(gang));
                        job.start = second;
                        events.computeIfAbsent(now, _ -> new ArrayList<>())
                                .addAll(SchedulerHarness.runningPods(
                                        SchedulerHarness.requireBinds(job.objects.size() - 1, binds), job.objects));
                        eventsAt(second + job.arrival.runSeconds()).addAll(SchedulerHarness.deletions(job.objects));
                    });
            for (Effect.UpdatePodGroupStatus write :
                    SchedulerHarness.effects(plan, Effect.UpdatePodGroupStatus.class)) {
                ReplayedJob job = requireNonNull(jobs.get(write.gang()));
                job.reservedAt = job.reservedAt < 0 && write.status().hold() != null ? second : job.reservedAt;
            }
        }
        if (jobs.values().stream().anyMatch(job -> job.start < 0)) {
            throw new IllegalStateException("a job of the trace never started");
        }
        return this;
    }

    private List<Change> eventsAt(long second) {
        return events.computeIfAbsent(SyntheticObjects.START.plusSeconds(second), _ -> new ArrayList<>());
    }

    /**
     * Utilisation excludes the first tenth of the trace, while the cluster fills, and the time after the last arrival,
     * while it drains.
     */
    private TraceResult result(SchedulerMode mode, double load) {
        long from = trace.length() / 10;
        double busy = jobs.values().stream()
                .mapToDouble(job -> (double) job.arrival.gpus()
                        * Math.max(
                                0,
                                Math.min(trace.length(), job.start + job.arrival.runSeconds())
                                        - Math.max(from, job.start)))
                .sum();
        SortedMap<Integer, TraceResult.WaitTimes> waits = new TreeMap<>();
        jobs.values().stream()
                .collect(Collectors.groupingBy(
                        job -> job.arrival.gpus(), Collectors.summarizingDouble(ReplayedJob::waited)))
                .forEach((gpus, seconds) ->
                        waits.put(gpus, new TraceResult.WaitTimes(seconds.getAverage(), seconds.getMax())));
        return new TraceResult(
                mode,
                load,
                jobs.size(),
                busy / (double) (trace.length() - from) / (JobTrace.NODES * JobTrace.GPUS_PER_NODE),
                waits,
                jobs.values().stream()
                        .filter(job -> job.arrival.gpus() == waits.lastKey())
                        .mapToDouble(job -> job.waited()
                                / (RESERVE_AFTER_SECONDS + JobTrace.LONGEST_RUN * (1.0 + reservationsAhead(job))))
                        .max()
                        .orElseThrow());
    }

    /**
     * Counts the other gangs that held a reservation between the time this job became eligible for one and its start.
     */
    private long reservationsAhead(ReplayedJob job) {
        return jobs.values().stream()
                .filter(other -> !other.equals(job)
                        && other.reservedAt >= 0
                        && other.reservedAt < job.start
                        && other.start > job.arrival.time() + RESERVE_AFTER_SECONDS)
                .count();
    }
}
