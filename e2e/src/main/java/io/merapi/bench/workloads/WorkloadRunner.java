package io.merapi.bench.workloads;

import io.merapi.bench.client.PodWatch;
import io.merapi.bench.client.PodWatch.TargetState;
import io.merapi.bench.metering.CostMeter;
import io.merapi.bench.results.MeasuredRun;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.bench.results.RunCost;
import io.merapi.bench.results.Workload;
import io.merapi.bench.results.WorkloadResult;
import io.merapi.bench.workloads.Stopwatch.TimeLimitException;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs one workload on one system: first a warm-up run, which is discarded, and then the measured runs. */
public final class WorkloadRunner {
    /** Volcano gets no further run once its runs of a workload have taken this long in total. */
    private static final Duration VOLCANO_TIME_BUDGET = Duration.ofSeconds(90);

    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

    /** Lets the status updates and Events of one small job finish before the next job is submitted. */
    private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(250);

    private interface TimedRun {
        MeasuredRun run() throws IOException, InterruptedException, TimeLimitException;
    }

    private final BenchCluster cluster;
    private final Workload workload;
    private final BenchmarkOptions options;
    private final WorkloadSizes sizes;
    private final Stopwatch stopwatch;
    private final Consumer<String> progress;
    private final List<MeasuredRun> runs = new ArrayList<>();
    private @Nullable MeasuredRun cold;
    private @Nullable Double idleLatency;
    private @Nullable RunCost idle;
    private int nextId;

    public WorkloadRunner(
            BenchCluster cluster, Workload workload, BenchmarkOptions options, Consumer<String> progress) {
        this.cluster = cluster;
        this.workload = workload;
        this.options = options;
        this.sizes = options.sizes();
        this.stopwatch = new Stopwatch(cluster.system(), options.limit());
        this.progress = progress;
    }

    public WorkloadResult run() throws IOException, InterruptedException {
        String unfinished = null;
        try {
            switch (workload) {
                case BURST -> measureThroughput(WorkloadSizes.BURST_GANG_SIZE);
                case BIG -> measureThroughput(sizes.pods());
                case MANY -> measureThroughput(1);
                case STUCK -> measureStuck();
                case LATENCY -> measureLatency();
                case BACKLOG -> measureBacklog();
                case START, CORE, TRACE, PACKING, FAIRNESS ->
                    throw new IllegalArgumentException(workload + " has a runner of its own");
            }
        } catch (TimeLimitException e) {
            unfinished = e.getMessage();
            Path diagnostics = options.out().resolve("unfinished").resolve(workload + "-" + cluster.system());
            List<String> ended = cluster.saveDiagnostics(diagnostics);
            if (!ended.isEmpty()) {
                unfinished += ", and " + String.join(" and ", ended) + " had ended";
            }
            progress.accept("gave up: " + unfinished + "; see " + diagnostics);
        }
        return new WorkloadResult(
                workload,
                cluster.system(),
                cluster.system().isMerapi() ? cold : null,
                runs,
                idleLatency,
                idle,
                unfinished);
    }

    private void measureThroughput(int gangSize) throws IOException, InterruptedException, TimeLimitException {
        cold = logRun("discarded", timeBinding(warmUpPods(), gangSize));
        repeat(() -> {
            resetCluster();
            return timeBinding(sizes.pods(), gangSize);
        });
    }

    private void measureStuck() throws IOException, InterruptedException, TimeLimitException {
        cold = logRun("discarded", timeUnschedulableConditions(warmUpPods()));
        measureIdleLatency();
        repeat(() -> {
            resetCluster();
            return timeUnschedulableConditions(sizes.pods());
        });
    }

    private void measureLatency() throws IOException, InterruptedException, TimeLimitException {
        cold = logRun("discarded", timeSmallJobs());
        warmUp();
        repeat(() -> {
            resetCluster();
            return timeSmallJobs();
        });
    }

    private void measureBacklog() throws IOException, InterruptedException, TimeLimitException {
        warmUp();
        measureIdleLatency();
        resetCluster();
        // Each gang requests all the CPU of one node.
        int cpus = WorkloadSizes.NODE_CPUS / WorkloadSizes.SMALL_GANG_SIZE;
        List<GangSpec> running = gangs(
                "running",
                sizes.nodes(),
                (name, _) -> new GangSpec(name, WorkloadSizes.SMALL_GANG_SIZE, cpus, 1024, false));
        stopwatch.time(
                cluster.watch().expect(TargetState.BOUND, "running", running.size() * WorkloadSizes.SMALL_GANG_SIZE),
                cluster.prepareSubmission(running));
        int count = cluster.system().acceptsVolcanoJobs()
                ? sizes.waitingJobs()
                : sizes.waitingJobs() / WorkloadSizes.SMALL_GANG_SIZE;
        List<GangSpec> waiting = gangs(
                "waiting",
                count,
                (name, index) -> new GangSpec(name, WorkloadSizes.SMALL_GANG_SIZE, cpus, 1024 + index, false));
        boolean floor = cluster.system() == MeasuredSystem.FLOOR;
        if (!floor) {
            submitBacklog(waiting);
        }
        Iterator<GangSpec> ending = running.iterator();
        Iterator<GangSpec> next = waiting.iterator();
        TimedRun turnover = () -> {
            CostMeter meter = cluster.startMeter();
            var samples = new ArrayList<Double>();
            for (long start = System.nanoTime(); samples.size() < sizes.samples() && !isOverTimeBudget(start); ) {
                if (!ending.hasNext()) {
                    throw new SandboxException(
                            "backlog has no running job left to end; ask for fewer --runs or a smaller --shrink");
                }
                GangSpec gang = ending.next();
                Supplier<CompletableFuture<Void>> successor =
                        floor ? cluster.prepareFloorBinds(next.next()) : cluster.prepareSubmission(List.of());
                samples.add(stopwatch.time(
                        cluster.watch().expect(TargetState.BOUND, "waiting", WorkloadSizes.SMALL_GANG_SIZE),
                        () -> cluster.completePods(gang).thenCompose(_ -> successor.get())));
                Thread.sleep(SAMPLE_INTERVAL);
            }
            return finishRun(meter, WorkloadResult.median(samples), List.of(), running, waiting);
        };
        cold = logRun("discarded", turnover.run());
        repeat(turnover);
        CostMeter meter = cluster.startMeter();
        Thread.sleep(floor ? Duration.ZERO : sizes.idleWindow());
        idle = floor ? null : meter.costSoFar();
    }

    private void submitBacklog(List<GangSpec> waiting) throws IOException, InterruptedException, TimeLimitException {
        CostMeter meter = cluster.startMeter();
        stopwatch.await(cluster.prepareSubmission(waiting).get(), () -> "the waiting jobs were not all accepted");
        long groups = meter.costUntilQuiet(options.limit()).writes().getOrDefault("podgroups POST", 0L);
        if (cluster.system().acceptsVolcanoJobs() && groups < waiting.size()) {
            throw stopwatch.timeLimitExceeded(groups + " of " + waiting.size() + " waiting jobs had a PodGroup");
        }
    }

    /** Runs a burst first, because the 15 small jobs of a run are too few for the JIT compiler to warm up. */
    private void warmUp() throws IOException, InterruptedException, TimeLimitException {
        logRun("discarded burst", timeBinding(warmUpPods(), WorkloadSizes.BURST_GANG_SIZE));
    }

    /** Volcano gets a tenth of the pods: it has no JIT compiler to warm up, and a full run takes it minutes. */
    private int warmUpPods() {
        return cluster.system().isVolcano() ? Math.max(WorkloadSizes.BURST_GANG_SIZE, sizes.pods() / 10) : sizes.pods();
    }

    private void measureIdleLatency() throws IOException, InterruptedException, TimeLimitException {
        resetCluster();
        idleLatency = logRun("idle latency", timeSmallJobs()).seconds();
    }

    private void repeat(TimedRun step) throws IOException, InterruptedException, TimeLimitException {
        for (long start = System.nanoTime(); runs.size() < options.runs() && !isOverTimeBudget(start); ) {
            runs.add(logRun("run " + (runs.size() + 1), step.run()));
        }
    }

    private boolean isOverTimeBudget(long since) {
        return cluster.system().isVolcano() && System.nanoTime() - since > VOLCANO_TIME_BUDGET.toNanos();
    }

    private MeasuredRun timeBinding(int pods, int gangSize)
            throws IOException, InterruptedException, TimeLimitException {
        int size = Math.min(pods, gangSize);
        List<GangSpec> gangs = gangs("job", pods / size, (name, _) -> GangSpec.of(name, size));
        Supplier<CompletableFuture<Void>> submission = cluster.prepareSubmission(gangs);
        CostMeter meter = cluster.startMeter();
        double seconds =
                stopwatch.time(cluster.watch().expect(TargetState.BOUND, "job", gangs.size() * size), submission);
        return finishRun(meter, seconds, List.of(), gangs, List.of());
    }

    /**
     * Times how long a stuck gang's pods take to get their Unschedulable conditions. Meanwhile it submits a small job
     * every second, at a different offset in each run, and records their latencies.
     */
    private MeasuredRun timeUnschedulableConditions(int pods)
            throws IOException, InterruptedException, TimeLimitException {
        var stuck = new GangSpec("stuck-" + nextId++, pods, 1, 1024, true);
        var gangs = new ArrayList<>(List.of(stuck));
        var probes = new ArrayList<Double>();
        Supplier<CompletableFuture<Void>> submission = cluster.prepareSubmission(List.of(stuck));
        CostMeter meter = cluster.startMeter();
        PodWatch.PodsFuture unschedulable = cluster.watch().expect(TargetState.MARKED, stuck.podPrefix(), pods);
        long start = Stopwatch.begin(unschedulable, submission);
        Duration gap = PROBE_INTERVAL.multipliedBy(runs.size()).dividedBy(options.runs());
        for (;
                !stopwatch.isDoneWithin(unschedulable, gap)
                        && System.nanoTime() - start < options.limit().toNanos();
                gap = PROBE_INTERVAL) {
            probes.add(timeSmallJob(gangs));
        }
        if (!unschedulable.isDone()) {
            throw stopwatch.timeLimitExceeded(unschedulable.progress());
        }
        return finishRun(meter, stopwatch.secondsUntil(unschedulable, start), probes, gangs, List.of());
    }

    private MeasuredRun timeSmallJobs() throws IOException, InterruptedException, TimeLimitException {
        CostMeter meter = cluster.startMeter();
        var gangs = new ArrayList<GangSpec>();
        var samples = new ArrayList<Double>();
        while (samples.size() < sizes.samples()) {
            samples.add(timeSmallJob(gangs));
            Thread.sleep(SAMPLE_INTERVAL);
        }
        return finishRun(meter, WorkloadResult.median(samples), List.of(), gangs, List.of());
    }

    private double timeSmallJob(List<GangSpec> submitted) throws InterruptedException, TimeLimitException {
        var gang = GangSpec.of("small-" + nextId++, WorkloadSizes.SMALL_GANG_SIZE);
        submitted.add(gang);
        return stopwatch.time(
                cluster.watch().expect(TargetState.BOUND, gang.podPrefix(), gang.size()),
                cluster.prepareSubmission(List.of(gang)));
    }

    private MeasuredRun finishRun(
            CostMeter meter,
            double seconds,
            List<Double> smallJobs,
            List<GangSpec> requiredGangs,
            List<GangSpec> allOrNothingGangs)
            throws IOException {
        meter.timedPartEnded();
        RunCost cost = meter.costUntilQuiet(options.limit());
        cluster.checkPlacement(requiredGangs, allOrNothingGangs);
        return new MeasuredRun(seconds, smallJobs, cost);
    }

    private void resetCluster() throws IOException {
        cluster.deleteAllWork();
        cluster.startMeter().costUntilQuiet(options.limit());
    }

    private List<GangSpec> gangs(String kind, int count, BiFunction<String, Integer, GangSpec> make) {
        String prefix = kind + "-" + nextId++ + "-";
        return IntStream.range(0, count)
                .mapToObj(index -> make.apply(prefix + index, index))
                .toList();
    }

    private MeasuredRun logRun(String label, MeasuredRun run) {
        progress.accept(label + ": " + run.summary());
        return run;
    }
}
