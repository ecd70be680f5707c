package io.merapi.bench;

import static java.util.Objects.requireNonNullElse;

import io.merapi.bench.core.PackingExperiment;
import io.merapi.bench.fairness.PhillyTrace;
import io.merapi.bench.results.BenchmarkReport;
import io.merapi.bench.results.MarkdownTables;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.bench.results.Workload;
import io.merapi.bench.workloads.BenchmarkOptions;
import io.merapi.bench.workloads.WorkloadSizes;
import io.merapi.sandbox.config.EnumArguments;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code ./dev bench}. A missed performance target is only reported. The command fails if a system places pods wrongly,
 * or if Merapi exceeds the time limit.
 */
@Command(name = "bench")
public final class BenchCommand implements Callable<Integer> {
    private static final int MAX_SHRINK = 50;

    @Parameters(paramLabel = "WORKLOAD")
    private List<String> workloads = List.of();

    @Option(names = "--native")
    private boolean includeNative;

    @Option(names = "--volcano", paramLabel = "DIR")
    private @Nullable Path volcano;

    @Option(names = "--openb", paramLabel = "DIR", defaultValue = "${env:MERAPI_OPENB_DATA}")
    private @Nullable Path openb;

    @Option(names = "--philly", paramLabel = "DIR", defaultValue = "${env:MERAPI_PHILLY_DATA}")
    private @Nullable Path philly;

    @Option(names = "--only", paramLabel = "SYSTEM", split = ",")
    private List<String> only = List.of();

    @Option(names = "--runs", paramLabel = "N")
    private int runs = 3;

    @Option(names = "--limit", paramLabel = "SECONDS")
    private int limit = 300;

    @Option(names = "--shrink", paramLabel = "N")
    private int shrink = 1;

    @Option(names = "--out", paramLabel = "DIR")
    private @Nullable Path out;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Set<Workload> chosen = selectedWorkloads();
        Set<MeasuredSystem> systems = selectedSystems();
        requireWithin("--runs", runs, 10);
        requireWithin("--limit", limit, 86_400);
        requireWithin("--shrink", shrink, MAX_SHRINK);
        ProjectPaths project = ProjectPaths.current();
        Path folder = Files.createDirectories(
                requireNonNullElse(out, project.root().resolve(".build/bench")).toAbsolutePath());
        var options = new BenchmarkOptions(
                project,
                folder,
                volcano == null ? null : volcano.toAbsolutePath(),
                openb,
                philly,
                WorkloadSizes.FULL.dividedBy(shrink),
                runs,
                Duration.ofSeconds(limit));
        BenchmarkReport report = new BenchmarkRunner(options, System.err).run(chosen, systems);
        System.out.print(MarkdownTables.of(report));
        System.err.println("These tables, the JSON and the chart are in " + folder);
        return report.results().stream().anyMatch(result -> result.system().isMerapi() && result.unfinished() != null)
                ? 1
                : 0;
    }

    private Set<Workload> selectedWorkloads() {
        Set<Workload> chosen = parseOrAll(Workload.class, workloads);
        checkTrace(chosen, Workload.PACKING, "openb", openb, PackingExperiment::checkFiles);
        checkTrace(chosen, Workload.FAIRNESS, "philly", philly, PhillyTrace::read);
        return chosen;
    }

    /** The traces are not in the repository. Their absence is found here, and not after an hour of other workloads. */
    private void checkTrace(
            Set<Workload> chosen, Workload workload, String trace, @Nullable Path folder, Consumer<Path> check) {
        if (chosen.contains(workload) && folder != null) {
            check.accept(folder);
        } else if (chosen.remove(workload)) {
            String problem = "%s needs the trace %s: give its folder with --%s DIR or MERAPI_%s_DATA. "
                            .formatted(workload, trace, trace, trace.toUpperCase(Locale.ROOT))
                    + "docs/reference/performance.md says where to get it";
            if (!workloads.isEmpty()) {
                throw new SandboxException(problem);
            }
            System.err.println("Skipped, since " + problem);
        }
    }

    private Set<MeasuredSystem> selectedSystems() {
        Set<MeasuredSystem> systems = parseOrAll(MeasuredSystem.class, only);
        for (MeasuredSystem system : MeasuredSystem.values()) {
            String missingOption = system == MeasuredSystem.MERAPI_NATIVE && !includeNative
                    ? "--native"
                    : system.isVolcano() && volcano == null ? "--volcano DIR" : null;
            if (missingOption != null && systems.remove(system) && !only.isEmpty()) {
                throw new SandboxException(system + " needs " + missingOption);
            }
        }
        return systems;
    }

    private static <E extends Enum<E>> Set<E> parseOrAll(Class<E> kind, List<String> names) {
        return names.isEmpty()
                ? EnumSet.allOf(kind)
                : EnumSet.copyOf(names.stream()
                        .map(name -> EnumArguments.parse(kind, name))
                        .toList());
    }

    private static void requireWithin(String option, int value, int max) {
        if (value < 1 || value > max) {
            throw new SandboxException(option + " takes 1 to " + max + ", not " + value);
        }
    }
}
