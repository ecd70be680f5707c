package io.merapi.bench;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.core.JmhRunner;
import io.merapi.bench.core.PackingExperiment;
import io.merapi.bench.core.TraceReplay;
import io.merapi.bench.fairness.FairnessExperiment;
import io.merapi.bench.fairness.PhillyTrace;
import io.merapi.bench.results.BenchmarkReport;
import io.merapi.bench.results.CoreResult;
import io.merapi.bench.results.FairnessResult;
import io.merapi.bench.results.MarkdownTables;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.bench.results.PackingResult;
import io.merapi.bench.results.StartupResult;
import io.merapi.bench.results.SvgChart;
import io.merapi.bench.results.TraceResult;
import io.merapi.bench.results.Workload;
import io.merapi.bench.results.WorkloadResult;
import io.merapi.bench.workloads.BenchCluster;
import io.merapi.bench.workloads.BenchmarkOptions;
import io.merapi.bench.workloads.OtherSchedulers;
import io.merapi.bench.workloads.StartupBenchmark;
import io.merapi.bench.workloads.WorkloadRunner;
import io.merapi.bench.workloads.WorkloadSizes;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs each selected workload on each selected system, and writes the report. */
final class BenchmarkRunner {
    private final BenchmarkOptions options;
    private final PrintStream progress;
    private final Map<String, String> environment = new LinkedHashMap<>();
    private final List<WorkloadResult> results = new ArrayList<>();
    private final List<StartupResult> starts = new ArrayList<>();
    private @Nullable CoreResult core;
    private List<TraceResult> traces = List.of();
    private final List<PackingResult> packing = new ArrayList<>();
    private @Nullable FairnessResult fairness;

    BenchmarkRunner(BenchmarkOptions options, PrintStream progress) {
        this.options = options;
        this.progress = progress;
    }

    BenchmarkReport run(Set<Workload> workloads, Set<MeasuredSystem> systems) throws IOException, InterruptedException {
        recordEnvironment();
        for (Workload workload : workloads) {
            switch (workload) {
                case CORE -> measureCore();
                case TRACE -> replayTraces();
                case PACKING -> measurePacking();
                case FAIRNESS -> measureFairness();
                case START -> measureStartup(systems);
                case BURST, BIG, STUCK, LATENCY, MANY, BACKLOG -> runWorkload(workload, systems);
            }
        }
        return report();
    }

    private void measureCore() throws IOException {
        progress.println("core");
        core = new JmhRunner(options.out(), options.sizes().shrink()).run();
        save();
    }

    private void replayTraces() throws IOException {
        progress.println("trace");
        traces = TraceReplay.replayAll(options.sizes().shrink());
        save();
    }

    private void measurePacking() throws IOException {
        var experiment = new PackingExperiment(
                requireNonNull(options.openb()), options.sizes().shrink());
        for (String list : PackingExperiment.POD_LISTS) {
            progress.println("packing, " + list);
            packing.add(experiment.run(list));
            save();
        }
    }

    private void measureFairness() throws IOException {
        fairness = new FairnessExperiment(
                        PhillyTrace.read(requireNonNull(options.philly())),
                        options.sizes().shrink(),
                        name -> progress.println("fairness, " + name))
                .run();
        save();
    }

    private void measureStartup(Set<MeasuredSystem> systems) throws IOException, InterruptedException {
        for (MeasuredSystem build :
                systems.stream().filter(MeasuredSystem::isMerapi).toList()) {
            progress.println("start, " + build);
            starts.addAll(StartupBenchmark.measure(options, build));
        }
        save();
    }

    private void runWorkload(Workload workload, Set<MeasuredSystem> systems) throws IOException, InterruptedException {
        for (MeasuredSystem system : systems) {
            progress.println(workload + ", " + system);
            try (BenchCluster cluster = BenchCluster.open(options, system, workload)) {
                results.add(
                        new WorkloadRunner(cluster, workload, options, step -> progress.println("  " + step)).run());
            }
            save();
        }
    }

    private void recordEnvironment() throws IOException {
        WorkloadSizes sizes = options.sizes();
        environment.put("date", LocalDate.now(ZoneOffset.UTC).toString());
        String cpu = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(System.getProperty("os.arch"));
        environment.put("machine", Runtime.getRuntime().availableProcessors() + " cores of " + cpu);
        environment.put("java", Runtime.version().toString());
        environment.put("kubernetes", version("kube-apiserver"));
        environment.put("etcd", version("etcd"));
        if (options.volcano() != null) {
            environment.put("volcano", OtherSchedulers.volcanoVersion(options.volcano()));
        }
        environment.put(
                "sizes", sizes.nodes() + " nodes, " + sizes.pods() + " pods, " + sizes.waitingJobs() + " waiting jobs");
    }

    private static String version(String program) {
        String first = CommandResult.run(
                        new ProcessBuilder(Executables.require(program).toString(), "--version"), "")
                .stdout()
                .lines()
                .findFirst()
                .orElse("");
        return first.substring(first.lastIndexOf(' ') + 1);
    }

    private BenchmarkReport report() {
        return new BenchmarkReport(
                environment,
                options.sizes().pods(),
                options.sizes().idleWindow().toMillis() / 1e3,
                List.copyOf(results),
                core,
                traces,
                List.copyOf(packing),
                fairness,
                List.copyOf(starts));
    }

    /** Called after every step, so that an interrupted run, which can take an hour, keeps its results so far. */
    private void save() throws IOException {
        BenchmarkReport report = report();
        Files.writeString(options.out().resolve("results.md"), MarkdownTables.of(report));
        Files.writeString(options.out().resolve("results.json"), report.toJson());
        Files.writeString(options.out().resolve("results.svg"), SvgChart.of(report));
    }
}
