package io.merapi.cli.usage;

import io.merapi.api.WireValues;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.apiserver.UsageRecordLister;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.simulate.SimulationInput;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** kubectl merapi usage: prints what queues and users have used, from the cluster or from a snapshot. */
@Command(name = "usage", description = "Show the GPU-hours, CPU-hours and memory that queues and users have used.")
public final class UsageCommand implements Runnable {
    /** The values of -o. */
    enum FormatName {
        JSON,
        YAML,
        CSV,
        WIDE
    }

    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Option(
            names = "--by",
            split = ",",
            paramLabel = "FIELD",
            defaultValue = "queue",
            description = "What each row stands for: queue, user or day, or several with commas. Defaults to queue.")
    List<Grouping> by = List.of();

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            description = "The first day: a date such as 2026-03-01, or a time ago such as 7d, which is the default."
                    + " Days are whole, and in UTC, so 7d is the last 7 days and today.")
    String since = "7d";

    @Option(names = "--until", paramLabel = "WHEN", description = "The last day, in the same form. Defaults to today.")
    @Nullable
    String until;

    @Option(names = "--queue", paramLabel = "NAME", description = "Count only this queue and the queues below it.")
    @Nullable
    String queue;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "The output format: json, yaml, csv, or wide for a table with every resource.")
    @Nullable
    FormatName format;

    @Option(
            names = "--snapshot",
            paramLabel = "FILE",
            description = "Read a file from kubectl merapi snapshot, and not the cluster.")
    @Nullable
    String snapshot;

    public UsageCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        if (by.isEmpty()) {
            throw new CommandException("--by needs queue, user or day");
        }
        UsageReportBuilder builder = snapshot == null ? readCluster() : readSnapshot(snapshot);
        UsageReport report = builder.build();
        var tables = new UsageTables(terminal, report, EnumSet.copyOf(by));
        String heading = "Usage from " + report.since() + " to " + report.until() + " (UTC): "
                + builder.period().length()
                + (report.through() == null ? "" : ", recorded through " + report.through());
        if (format == FormatName.JSON) {
            terminal.json(report);
        } else if (format == FormatName.YAML) {
            terminal.yaml(report);
        } else if (format == FormatName.CSV) {
            tables.printCsv();
            terminal.errorLine(heading);
        } else if (report.rows().isEmpty()) {
            terminal.errorLine("No usage is recorded"
                    + (queue == null ? "" : " in the queue " + WireValues.quote(queue)) + " from " + report.since()
                    + " to " + report.until() + ". A job shows here about a minute after it starts.");
        } else {
            terminal.line(heading);
            terminal.line("");
            tables.printTable(format == FormatName.WIDE);
        }
        builder.warnings().forEach(terminal::warn);
    }

    private UsageReportBuilder readCluster() {
        ResourceClient api = clusterOptions.api();
        try {
            // The first reply also tells the client the API server's time.
            List<StoredObject> decayed = UsageRecordLister.decayed(api);
            ReportPeriod period = ReportPeriod.parse(since, until, api.now());
            UsageReportBuilder builder =
                    newBuilder(period, queue == null ? List.of() : api.list(Queue.class, "", ""), api.now());
            decayed.forEach(builder::add);
            UsageRecordLister.days(api, period.first(), period.last(), builder::add);
            return builder;
        } catch (ApiStatusException e) {
            if (e.isNotFound()) {
                throw new CommandException(UsageRecordLister.NO_CRD, e);
            }
            throw e;
        }
    }

    private UsageReportBuilder readSnapshot(String file) {
        List<ManifestDocument> documents = new FileArguments(terminal).documents(List.of(file));
        ClusterSnapshot cluster = SimulationInput.readSnapshot(terminal, file, documents, "default");
        ReportPeriod period = ReportPeriod.parse(since, until, cluster.time());
        LocalDate leftOut = SnapshotFormat.usageLeftOutThrough(documents).orElse(LocalDate.MIN);
        if (!leftOut.isBefore(UsageRecordName.dayOf(cluster.time()))) {
            throw new CommandException("the snapshot has no usage, because it was taken without the right to list"
                    + " usagerecords.merapi.io");
        }
        if (!leftOut.isBefore(period.first())) {
            throw new CommandException(
                    "--since " + since + " is too early: the snapshot has usage only since " + leftOut.plusDays(1));
        }
        UsageReportBuilder builder = newBuilder(period, cluster.all(Queue.class), cluster.time());
        cluster.all(UsageRecord.class).forEach(builder::add);
        return builder;
    }

    private UsageReportBuilder newBuilder(ReportPeriod period, Collection<StoredObject> queues, Instant now) {
        Predicate<String> wanted = QueueObjects.atOrBelow(queue == null ? "" : queue, queues);
        return new UsageReportBuilder(EnumSet.copyOf(by), period, key -> wanted.test(key.queue()), now);
    }
}
