package io.merapi.bench.results;

import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Renders a report as Markdown tables, padded so that they are also readable in a terminal. */
public final class MarkdownTables {
    private static final List<String> PROCESSES =
            List.of("apiserver", "etcd", "admission", "controller", "scheduler", "client");

    private MarkdownTables() {}

    public static String of(BenchmarkReport report) {
        List<WorkloadResult> finished = report.results().stream()
                .filter(result -> !result.runs().isEmpty())
                .toList();
        List<String> perProcess = Stream.concat(Stream.of("Workload", "System"), PROCESSES.stream())
                .toList();
        return table(
                        "Setting",
                        List.of("What", "Value"),
                        report.environment().entrySet().stream()
                                .map(entry -> List.of(entry.getKey(), entry.getValue())))
                + table(
                        "Wall time",
                        List.of("Workload", "System", "Median", "Range", "Runs", "/ floor", "Cold", "Notes"),
                        report.results().stream().map(result -> wallTimeRow(report, result)))
                + table(
                        "CPU seconds, until quiet",
                        perProcess,
                        finished.stream().map(result -> processRow(result, RunCost.ProcessCost::cpuSeconds)))
                + table(
                        "Peak MiB",
                        perProcess,
                        finished.stream().map(result -> processRow(result, RunCost.ProcessCost::peakMib)))
                + table(
                        "Writes",
                        List.of("Workload", "System", "By kind"),
                        finished.stream().map(MarkdownTables::writesRow))
                + table(
                        "Start and rest",
                        List.of("Build", "Service", "Ready after", "Resident MiB, idle"),
                        report.starts().stream()
                                .map(start -> List.of(
                                        start.build().toString(),
                                        start.service(),
                                        NumberFormats.seconds(start.seconds()),
                                        NumberFormats.plain(start.residentMib()))))
                + table(
                        "The core alone",
                        List.of("Benchmark", "Median", "Range", "Notes"),
                        Stream.ofNullable(report.core()).flatMap(MarkdownTables::coreRows))
                + table(
                        "The trace",
                        List.of(
                                "Load",
                                "Jobs",
                                "Scheduler",
                                "Utilisation",
                                "Minutes waited, mean / worst, by GPUs in the gang"),
                        report.traces().stream().map(MarkdownTables::traceRow))
                + table(
                        "Packing: % of the GPUs allocated at 100% (and 130%) of demand",
                        List.of(
                                "Pod list",
                                "Merapi",
                                "Range at 100%",
                                "Best fit",
                                "Published best fit",
                                "Published FGD"),
                        report.packing().stream().map(MarkdownTables::packingRow))
                + (report.fairness() == null ? "" : FairnessTables.of(report.fairness()))
                + table(
                        "Targets",
                        List.of("Build", "Figure", "Measured", "Must", "Aim", "Verdict"),
                        PerformanceTarget.of(report).stream().map(MarkdownTables::targetRow));
    }

    private static List<String> wallTimeRow(BenchmarkReport report, WorkloadResult result) {
        DoubleSummaryStatistics range = result.range();
        return row(
                result,
                Stream.of(
                        NumberFormats.seconds(result.seconds()),
                        range.getCount() < 2 ? "" : range(range.getMin(), range.getMax()),
                        Long.toString(range.getCount()),
                        NumberFormats.plain(report.ratioToFloor(result)),
                        result.cold() == null
                                ? ""
                                : NumberFormats.seconds(result.cold().seconds()),
                        notes(report, result)));
    }

    private static String notes(BenchmarkReport report, WorkloadResult result) {
        var notes = new ArrayList<String>();
        if (result.unfinished() != null) {
            notes.add("gave up: " + result.unfinished());
        }
        if (!Double.isNaN(result.slowestSmallJob())) {
            notes.add("slowest small job " + NumberFormats.seconds(result.slowestSmallJob()));
        }
        if (result.idleLatency() != null) {
            notes.add("idle latency " + NumberFormats.seconds(result.idleLatency()));
        }
        if (result.idle() != null) {
            notes.add("at rest " + RunCost.countNonPeriodicWrites(result.idle().writes()) + " writes, "
                    + result.idle().usageRecordWrites() + " more of usage records, "
                    + NumberFormats.plain(report.idleCpuPercent(result.idle())) + "% of a core");
        }
        if (result.workload() == Workload.BURST && !result.runs().isEmpty()) {
            notes.add(NumberFormats.plain(report.writesPerPod(result)) + " writes per pod");
        }
        if (result.runs().stream().anyMatch(run -> !run.cost().quiet())) {
            notes.add("never quiet");
        }
        return String.join("; ", notes);
    }

    private static List<String> processRow(WorkloadResult result, ToDoubleFunction<RunCost.ProcessCost> metric) {
        Set<String> present = result.runs().getFirst().cost().processes().keySet();
        return row(
                result,
                PROCESSES.stream()
                        .map(name -> present.contains(name)
                                ? NumberFormats.plain(
                                        result.median(run -> run.cost().sum(metric, name)))
                                : ""));
    }

    private static List<String> writesRow(WorkloadResult result) {
        return row(
                result,
                Stream.of(result.runs().stream()
                        .flatMap(run -> run.cost().writes().keySet().stream())
                        .filter(kind -> !kind.startsWith(RunCost.LEASES))
                        .distinct()
                        .sorted()
                        .map(kind -> kind + " "
                                + Math.round(
                                        result.median(run -> run.cost().writes().getOrDefault(kind, 0L))))
                        .collect(Collectors.joining(", "))));
    }

    private static Stream<List<String>> coreRows(CoreResult core) {
        var rows = new ArrayList<List<String>>();
        for (CoreResult.PlacementResult size : List.of(core.small(), core.large())) {
            rows.add(timingRow(
                    size.pods() + " pods onto " + size.nodes() + " nodes",
                    size.time(),
                    NumberFormats.seconds(size.time().seconds() / size.pods()) + " per pod; "
                            + NumberFormats.plain(size.retainedMib()) + " MiB kept"));
        }
        core.oneMoreJob()
                .forEach((pods, timing) -> rows.add(timingRow("one more job, " + pods + " pods running", timing, "")));
        core.turnover()
                .forEach((jobs, timing) ->
                        rows.add(timingRow("one job ends, " + jobs + " unlike jobs waiting", timing, "")));
        core.reclaim()
                .forEach((nodes, timing) ->
                        rows.add(timingRow("reclaim a tenth of " + nodes + " full nodes", timing, "")));
        return rows.stream();
    }

    private static List<String> traceRow(TraceResult trace) {
        return List.of(
                NumberFormats.plain(trace.load()),
                Integer.toString(trace.jobs()),
                trace.mode().toString(),
                NumberFormats.plain(100 * trace.utilisation()) + "%",
                trace.waits().entrySet().stream()
                        .map(size -> size.getKey() + ": "
                                + NumberFormats.plain(size.getValue().mean() / 60) + " / "
                                + NumberFormats.plain(size.getValue().worst() / 60))
                        .collect(Collectors.joining(", ")));
    }

    private static List<String> packingRow(PackingResult packing) {
        return List.of(
                packing.list(),
                allocation(packing.merapi()),
                String.format(Locale.ROOT, "%.2f to %.2f", packing.lowest(), packing.highest()),
                allocation(packing.bestFit()),
                allocation(packing.publishedBestFit()),
                allocation(packing.publishedFgd()));
    }

    private static String allocation(PackingResult.Allocation percent) {
        return String.format(Locale.ROOT, "%.2f (%.2f)", percent.atFullDemand(), percent.atFinalDemand());
    }

    private static List<String> timingRow(String name, CoreResult.Timing timing, String notes) {
        return List.of(name, NumberFormats.seconds(timing.seconds()), range(timing.min(), timing.max()), notes);
    }

    private static List<String> targetRow(PerformanceTarget target) {
        return List.of(
                target.build(),
                target.description(),
                NumberFormats.plain(target.measured()),
                NumberFormats.plain(target.must()),
                NumberFormats.plain(target.aim()),
                target.verdict());
    }

    private static String range(double min, double max) {
        return NumberFormats.seconds(min) + " to " + NumberFormats.seconds(max);
    }

    private static List<String> row(WorkloadResult result, Stream<String> cells) {
        return Stream.concat(
                        Stream.of(result.workload().toString(), result.system().toString()), cells)
                .toList();
    }

    static String table(String title, List<String> headers, Stream<List<String>> body) {
        var rows = new ArrayList<>(body.map(row ->
                        row.stream().map(cell -> cell.replace("|", "\\|")).toList())
                .toList());
        if (rows.isEmpty()) {
            return "";
        }
        rows.addAll(0, List.of(headers, Collections.nCopies(headers.size(), "---")));
        // The last column is not padded, since it may be very long.
        int[] widths = IntStream.range(0, headers.size())
                .map(column -> column == headers.size() - 1
                        ? 0
                        : rows.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElse(0))
                .toArray();
        var text = new StringBuilder("## " + title + "\n\n");
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                text.append("| ").append(cell).repeat(' ', Math.max(0, widths[column] - cell.length()) + 1);
            }
            text.append("|\n");
        }
        return text.append('\n').toString();
    }
}
