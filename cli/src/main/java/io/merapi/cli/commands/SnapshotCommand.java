package io.merapi.cli.commands;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.cli.console.Session;
import io.merapi.cli.console.Terminal;
import io.merapi.cli.console.UserFiles;
import io.merapi.cli.files.SnapshotFile;
import io.merapi.cli.state.Snapshot;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "snapshot",
        description =
                "Save what the scheduler goes by, for simulate and why. It has no secrets, commands or environment values.")
final class SnapshotCommand implements Runnable {
    private final Session session;
    private final Terminal terminal;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "Where to write it. The standard output unless given.")
    String file = "-";

    SnapshotCommand(Session session) {
        this.session = session;
        this.terminal = session.terminal();
    }

    @Override
    public void run() {
        Snapshot cluster = session.wholeCluster();
        // An object to a line, so that it can be searched and cut.
        String text = SnapshotFile.of(cluster).stream()
                .map(ObjectNode::toString)
                .collect(Collectors.joining(",\n", "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n", "\n]}\n"));
        if (file.equals("-")) {
            terminal.out().print(text);
            return;
        }
        new UserFiles(terminal).write(file, text);
        terminal.note("Saved " + cluster.all().size() + " objects in " + file);
    }
}
