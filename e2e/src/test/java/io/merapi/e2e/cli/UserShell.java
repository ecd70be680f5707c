package io.merapi.e2e.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs commands in a bash that has sourced the sandbox's env file. The test's namespace is the current one. */
public record UserShell(Cluster cluster, Path kubeconfig) {
    public static UserShell of(Cluster cluster, Path folder) throws IOException {
        return new UserShell(
                cluster,
                Files.writeString(
                        folder.resolve("kubeconfig"),
                        Files.readString(cluster.sandbox().dir().kubeconfig())
                                .replaceFirst("namespace: .*", "namespace: " + cluster.namespace())));
    }

    private ProcessBuilder process(String script) {
        var shell = new ProcessBuilder(
                "bash",
                "-euo",
                "pipefail",
                "-c",
                ". \"$1\"; export KUBECONFIG=$2 KUBECACHEDIR=$3; " + script,
                "shell",
                cluster.sandbox().dir().env().toString(),
                kubeconfig.toString(),
                cluster.sandbox().dir().bin().resolveSibling("kubectl-cache").toString());
        shell.environment().put("EXAMPLES", ProjectPaths.current().example("").toString());
        return shell.directory(kubeconfig.getParent().toFile());
    }

    CommandResult tryRun(String script) {
        return CommandResult.run(process(script), "");
    }

    public String run(String script) {
        return tryRun(script).orThrow().stdout();
    }

    JsonNode json(String command) {
        try {
            return Json.MAPPER.readTree(run(command + " -o json"));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a command in the background. */
    public BackgroundCommand start(String command) throws IOException {
        Path result = Files.createTempFile(kubeconfig.getParent(), "output", "");
        return new BackgroundCommand(
                process("exec " + command)
                        .redirectErrorStream(true)
                        .redirectOutput(result.toFile())
                        .start(),
                result);
    }

    public record BackgroundCommand(Process process, Path output) implements AutoCloseable {
        String printed() throws IOException {
            return Files.readString(output);
        }

        @Override
        public void close() {
            process.destroyForcibly().onExit().join();
        }
    }
}
