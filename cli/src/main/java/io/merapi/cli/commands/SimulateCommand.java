package io.merapi.cli.commands;

import io.merapi.api.Wire;
import io.merapi.cli.console.Format;
import io.merapi.cli.console.Session;
import io.merapi.cli.console.Terminal;
import io.merapi.cli.console.UserFiles;
import io.merapi.cli.files.Document;
import io.merapi.cli.files.SnapshotFile;
import io.merapi.cli.sim.Prediction;
import io.merapi.cli.sim.Scenario;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Kinds;
import io.merapi.cli.state.Snapshot;
import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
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

@Command(
        name = "simulate",
        description =
                "Run the real scheduler on a copy of the cluster, with more jobs, queues or nodes. It changes nothing.")
final class SimulateCommand implements Runnable {
    private final Session session;
    private final Terminal terminal;

    @Mixin
    final Format format = new Format();

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "Objects to add, or a snapshot to start from. A folder and - work too.")
    List<String> files = new ArrayList<>();

    @Option(names = "--local", description = "Start from the files alone, and not from the cluster.")
    boolean local;

    @Option(names = "--scheduler-conf", paramLabel = "FILE", description = "Another volcano-scheduler.conf.")
    @Nullable
    String conf;

    @Option(
            names = "--without",
            paramLabel = "KIND/NAME",
            description = "A node, vcjob, queue or other object to take out first.")
    List<String> without = new ArrayList<>();

    @Option(
            names = "--duration",
            paramLabel = "DURATION",
            description = "How long jobs without a runningEstimate run. For ever unless given.")
    @Nullable
    Duration duration;

    @Option(
            names = "--for",
            paramLabel = "DURATION",
            description = "The most virtual time to play. A year unless given.")
    Duration longest = Duration.ofDays(365);

    SimulateCommand(Session session) {
        this.session = session;
        this.terminal = session.terminal();
    }

    @Override
    public void run() {
        List<Document> documents = new UserFiles(terminal).documents(files);
        boolean offline = local
                || documents.stream()
                        .anyMatch(document -> SnapshotFile.begunBy(document).isPresent());
        String namespace = offline ? session.givenNamespace().orElse("default") : session.namespace();
        var scenario = new Scenario(documents, namespace);
        Snapshot base = scenario.saved()
                .orElseGet(() -> local
                        ? new Snapshot(
                                Instant.now().truncatedTo(ChronoUnit.SECONDS), Snapshot.Setup.BUILT_IN, List.of())
                        : session.wholeCluster());
        scenario.leftOut(base).forEach(terminal::warn);
        Prediction prediction = scenario.play(
                conf == null ? base : configured(base, conf),
                cluster -> without.stream()
                        .map(name -> named(cluster, namespace, name))
                        .toList(),
                duration,
                longest);
        format.print(terminal, prediction, () -> show(prediction));
    }

    private Snapshot configured(Snapshot base, String file) {
        String text = new UserFiles(terminal).read(file);
        try {
            SchedulerConfig.parse(text).warnings().forEach(warning -> terminal.warn(file + ": " + warning));
        } catch (ConfigException e) {
            throw new Failure(file + ":" + String.valueOf(e.getMessage()).replaceFirst("^line ", ""), e);
        }
        return new Snapshot(base.time(), new Snapshot.Setup(base.setup().schedulerNames(), text), base.all());
    }

    private static Item named(Snapshot cluster, String namespace, String name) {
        String[] parts = name.split("/", 2);
        return Kinds.ALL.stream()
                .filter(kind -> parts.length == 2 && Kinds.word(kind).equalsIgnoreCase(parts[0]))
                .flatMap(kind ->
                        cluster.find(kind, Item.key(Kinds.isNamespaced(kind) ? namespace : "", parts[1])).stream())
                .findFirst()
                .orElseThrow(() -> new Failure("--without: the cluster has no " + Wire.quote(name)
                        + "; name it as in node/NAME or vcjob/NAME"));
    }

    private void show(Prediction prediction) {
        if (prediction.jobs().isEmpty()) {
            terminal.line("No job waits, starts or ends.");
        } else {
            terminal.table(
                    "",
                    "NAMESPACE NAME QUEUE START WAITED END NODES",
                    prediction.jobs().stream()
                            .map(run -> List.of(
                                    run.namespace(),
                                    run.name(),
                                    run.queue(),
                                    run.waited() == null
                                                    && !run.phase().equals("Pending")
                                                    && run.reason().isEmpty()
                                            ? "running"
                                            : time(run.start()),
                                    run.waited() == null ? "-" : Format.span(run.waited()),
                                    time(run.end()),
                                    nodes(run)))
                            .toList());
        }
        section(
                "Evicted:",
                "NAMESPACE NAME TIME PODS CAUSE",
                prediction.evictions().stream()
                        .map(eviction -> List.of(
                                eviction.namespace(),
                                eviction.name(),
                                time(eviction.time()),
                                eviction.pods().size(),
                                eviction.cause()))
                        .toList());
        section(
                "Still waiting:",
                "NAMESPACE NAME REASON MESSAGE",
                prediction.jobs().stream()
                        .filter(run -> !run.reason().isEmpty())
                        .map(run -> List.of(run.namespace(), run.name(), run.reason(), run.message()))
                        .toList());
        if (prediction.lasted() > 0) {
            section(
                    "Waits:",
                    "QUEUE STARTED MEAN P95 LONGEST",
                    prediction.queues().stream()
                            .map(waits -> List.of(
                                    waits.queue(),
                                    waits.started(),
                                    Format.span(waits.mean()),
                                    Format.span(waits.p95()),
                                    Format.span(waits.longest())))
                            .toList());
        }
        terminal.line("");
        terminal.line(
                Terminal.Tone.BOLD,
                "Utilisation" + (prediction.lasted() > 0 ? " over " + Format.span(prediction.lasted()) : "") + ": ",
                Wire.text(
                        prediction.utilisation().entrySet().stream()
                                .map(use -> use.getKey() + " " + Math.round(use.getValue() * 100) + "%")
                                .collect(Collectors.joining(", ")),
                        "there are no nodes"));
    }

    private void section(String title, String headings, List<? extends List<?>> rows) {
        if (!rows.isEmpty()) {
            terminal.line("");
            terminal.line(Terminal.Tone.BOLD, title, "");
            terminal.table("  ", headings, rows);
        }
    }

    private static String time(@Nullable Long seconds) {
        return seconds == null ? "-" : seconds == 0 ? "now" : "+" + Format.span(seconds);
    }

    private String nodes(Prediction.Run run) {
        int shown = format.isWide() ? Integer.MAX_VALUE : 4;
        return Wire.text(
                        run.nodes().entrySet().stream()
                                .limit(shown)
                                .map(node -> node.getKey() + (node.getValue() > 1 ? " x" + node.getValue() : ""))
                                .collect(Collectors.joining(", ")),
                        "-")
                + (run.nodes().size() > shown ? " and " + (run.nodes().size() - shown) + " more" : "");
    }
}
