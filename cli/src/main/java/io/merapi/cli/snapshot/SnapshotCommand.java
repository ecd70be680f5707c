package io.merapi.cli.snapshot;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.Terminal;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** kubectl merapi snapshot: writes the redacted objects of the cluster to a file. */
@Command(
        name = "snapshot",
        description = "Save the objects that the scheduler reads, for simulate and why to use later. Secrets,"
                + " commands and environment variables are left out.")
public final class SnapshotCommand implements Runnable {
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
        ClusterSnapshot cluster = clusterOptions.completeSnapshot();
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
}
