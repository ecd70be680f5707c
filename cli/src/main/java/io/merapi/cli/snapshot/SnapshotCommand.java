package io.merapi.cli.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.cli.apiserver.UsageRecordLister;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.Terminal;
import io.merapi.inmemory.store.StoredObject;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** kubectl merapi snapshot: writes the redacted objects of the cluster to a file. */
@Command(
        name = "snapshot",
        description = "Save the objects that the scheduler reads, for simulate and why to use later. Secrets,"
                + " commands and environment variables are left out.")
public final class SnapshotCommand implements Runnable {
    /** Every command that reads the file parses all of it. */
    private static final int MAX_DAILY_USAGE_CHARS = 16 << 20;

    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "The file to write. Defaults to the standard output.")
    String file = "-";

    public SnapshotCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        ClusterSnapshot listed = clusterOptions.completeSnapshot();
        DailyUsage usage = DailyUsage.collect(listed.time(), MAX_DAILY_USAGE_CHARS, this::listDays, terminal::warn);
        var cluster = new ClusterSnapshot(
                listed.time(),
                listed.schedulerSettings(),
                Stream.concat(listed.all().stream(), usage.records().stream()).toList());
        // One object on each line, so that grep and sed work on the file.
        String text = SnapshotFormat.toObjects(cluster, usage.leftOutThrough()).stream()
                .map(ObjectNode::toString)
                .collect(Collectors.joining(",\n", "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n", "\n]}\n"));
        if (file.equals("-")) {
            terminal.out().print(text);
            return;
        }
        new FileArguments(terminal).write(file, text);
        terminal.errorLine("Saved " + cluster.all().size() + " objects in " + file);
    }

    private List<StoredObject> listDays(LocalDate first, LocalDate last) {
        List<StoredObject> records = new ArrayList<>();
        UsageRecordLister.days(clusterOptions.api(), first, last, records::add);
        return records;
    }
}
