package io.merapi.cli.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.cli.apiserver.ApiStatusException;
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
        ClusterSnapshot cluster = withDailyUsage(clusterOptions.completeSnapshot());
        // One object on each line, so that grep and sed work on the file.
        String text = SnapshotFormat.toObjects(cluster).stream()
                .map(ObjectNode::toString)
                .collect(Collectors.joining(",\n", "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n", "\n]}\n"));
        if (file.equals("-")) {
            terminal.out().print(text);
            return;
        }
        new FileArguments(terminal).write(file, text);
        terminal.errorLine("Saved " + cluster.all().size() + " objects in " + file);
    }

    /** Adds the daily totals for kubectl merapi usage. If they are too large, the oldest days are left out. */
    private ClusterSnapshot withDailyUsage(ClusterSnapshot cluster) {
        List<StoredObject> objects = new ArrayList<>(cluster.all());
        LocalDate oldest = UsageRecordName.oldestRetained(cluster.time());
        long chars = 0;
        for (LocalDate last = UsageRecordName.dayOf(cluster.time());
                !last.isBefore(oldest);
                last = last.minusWeeks(1)) {
            if (chars > MAX_DAILY_USAGE_CHARS) {
                terminal.warn("the usage of " + last + " and earlier days is left out, because the records are large");
                break;
            }
            List<StoredObject> week = new ArrayList<>();
            try {
                UsageRecordLister.days(clusterOptions.api(), last.minusDays(6), last, week::add);
            } catch (ApiStatusException e) {
                // The listing of the cluster has already said so if the records are hidden.
                if (e.isNotFound() || e.isForbidden()) {
                    break;
                }
                throw e;
            }
            chars += week.stream()
                    .mapToLong(each -> each.json().toString().length())
                    .sum();
            objects.addAll(week);
        }
        return new ClusterSnapshot(cluster.time(), cluster.schedulerSettings(), objects);
    }
}
