package io.merapi.cli.simulate;

import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ConfigException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kubectl merapi simulate: reads the cluster and the files, runs the simulation, and prints its result. */
@Command(
        name = "simulate",
        description = "Predict what would happen with more jobs, queues or nodes, by running the scheduler on a"
                + " copy of the cluster in memory. The cluster is not changed.")
public final class SimulateCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "A file or folder with objects to add, or a snapshot to start from. Give - for the standard"
                    + " input. Repeat the flag for more files.")
    List<String> files = new ArrayList<>();

    @Option(names = "--local", description = "Use only the files, and do not read the cluster.")
    boolean local;

    @Option(
            names = "--scheduler-conf",
            paramLabel = "FILE",
            description = "A volcano-scheduler.conf to use in place of the cluster's.")
    @Nullable
    String conf;

    @Option(
            names = "--without",
            paramLabel = "KIND/NAME",
            description = "An object to remove before the simulation starts, such as node/NAME, vcjob/NAME or"
                    + " deployment/NAME. Repeat"
                    + " the flag for more objects.")
    List<String> without = new ArrayList<>();

    @Option(
            names = "--duration",
            paramLabel = "DURATION",
            description =
                    "How long a job runs if it has no runningEstimate, such as 1h. By default such a job ends only at its time limit.")
    @Nullable
    Duration duration;

    @Option(
            names = "--for",
            paramLabel = "DURATION",
            description = "Stop after this much simulated time, such as 24h. Defaults to a year.")
    Duration maxVirtualTime = Duration.ofDays(365);

    public SimulateCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        List<ManifestDocument> documents = new FileArguments(terminal).documents(files);
        boolean offline = local
                || documents.stream()
                        .anyMatch(
                                document -> SnapshotFormat.readHeader(document).isPresent());
        String namespace = offline ? clusterOptions.explicitNamespace().orElse("default") : clusterOptions.namespace();
        var input = new SimulationInput(documents, namespace);
        ClusterSnapshot base = input.snapshotHeader()
                .orElseGet(() -> local
                        ? new ClusterSnapshot(
                                Instant.now().truncatedTo(ChronoUnit.SECONDS),
                                ClusterSnapshot.SchedulerSettings.BUILT_IN,
                                List.of())
                        : clusterOptions.completeSnapshot());
        input.warnings(base).forEach(terminal::warn);
        SimulationResult result = input.run(
                        conf == null ? base : withSchedulerConf(base, conf),
                        cluster -> without.stream()
                                .flatMap(name -> RemovedObjects.named(cluster, namespace, name).stream())
                                .distinct()
                                .toList(),
                        duration,
                        maxVirtualTime)
                .result();
        format.print(terminal, result, () -> show(result));
    }

    private ClusterSnapshot withSchedulerConf(ClusterSnapshot base, String file) {
        String text = new FileArguments(terminal).read(file);
        try {
            SchedulerConfigParser.parse(text).warnings().forEach(warning -> terminal.warn(file + ": " + warning));
        } catch (ConfigException e) {
            throw new CommandException(
                    file + ":" + String.valueOf(e.getMessage()).replaceFirst("^line ", ""), e);
        }
        return new ClusterSnapshot(
                base.time(),
                new ClusterSnapshot.SchedulerSettings(
                        base.schedulerSettings().schedulerNames(),
                        text,
                        base.schedulerSettings().vgpuResources(),
                        base.schedulerSettings().draApiServed()),
                base.all());
    }

    private void show(SimulationResult result) {
        if (result.jobs().isEmpty()) {
            terminal.line("No job waits, starts or ends.");
        } else {
            terminal.table(
                    "",
                    "NAMESPACE NAME QUEUE START WAITED END NODES",
                    result.jobs().stream()
                            .map(outcome -> List.of(
                                    outcome.namespace(),
                                    outcome.workload(),
                                    outcome.queue(),
                                    outcome.waited() == null
                                                    && !outcome.phase().equals("Pending")
                                                    && outcome.reason().isEmpty()
                                            ? "running"
                                            : time(outcome.start()),
                                    outcome.waited() == null ? "-" : OutputFormat.duration(outcome.waited()),
                                    time(outcome.end()),
                                    nodes(outcome)))
                            .toList());
        }
        terminal.section(
                "Evicted:",
                "NAMESPACE NAME TIME PODS CAUSE",
                result.evictions().stream()
                        .map(eviction -> List.of(
                                eviction.namespace(),
                                eviction.workload(),
                                time(eviction.time()),
                                eviction.pods().size(),
                                eviction.cause()))
                        .toList());
        terminal.section(
                "Still waiting:",
                "NAMESPACE NAME REASON MESSAGE",
                result.jobs().stream()
                        .filter(outcome -> !outcome.reason().isEmpty())
                        .map(outcome ->
                                List.of(outcome.namespace(), outcome.workload(), outcome.reason(), outcome.message()))
                        .toList());
        if (result.lasted() > 0) {
            terminal.section(
                    "Waits:",
                    "QUEUE STARTED MEAN P95 LONGEST",
                    result.queues().stream()
                            .map(waits -> List.of(
                                    waits.queue(),
                                    waits.started(),
                                    OutputFormat.duration(waits.mean()),
                                    OutputFormat.duration(waits.p95()),
                                    OutputFormat.duration(waits.longest())))
                            .toList());
        }
        terminal.line("");
        terminal.line(
                Terminal.TextStyle.BOLD,
                "Utilisation" + (result.lasted() > 0 ? " over " + OutputFormat.duration(result.lasted()) : "") + ": ",
                WireValues.textOr(
                        result.utilisation().entrySet().stream()
                                .map(use -> use.getKey() + " " + Math.round(use.getValue() * 100) + "%")
                                .collect(Collectors.joining(", ")),
                        "there are no nodes"));
    }

    private static String time(@Nullable Long seconds) {
        return seconds == null ? "-" : seconds == 0 ? "now" : "+" + OutputFormat.duration(seconds);
    }

    private String nodes(SimulationResult.JobOutcome outcome) {
        int shown = format.isWide() ? Integer.MAX_VALUE : 4;
        return WireValues.textOr(
                        outcome.nodes().entrySet().stream()
                                .limit(shown)
                                .map(node -> node.getKey() + (node.getValue() > 1 ? " x" + node.getValue() : ""))
                                .collect(Collectors.joining(", ")),
                        "-")
                + (outcome.nodes().size() > shown ? " and " + (outcome.nodes().size() - shown) + " more" : "");
    }
}
