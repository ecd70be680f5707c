package io.merapi.sandbox;

import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Executables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Writes the {@code env} file that a user sources to work in a sandbox, and links the programs that it puts on the
 * PATH.
 */
public final class ShellEnvFile {
    private ShellEnvFile() {}

    static void write(SandboxDir dir, SandboxSettings settings) throws IOException {
        Path bin = Files.createDirectory(dir.bin());
        for (String name : List.of("kubectl-merapi", "kubectl-create-vcjob", "vcctl", "kubectl_complete-merapi")) {
            Files.createSymbolicLink(bin.resolve(name), settings.project().cliExecutable(settings.nativeServices()));
        }
        Files.createSymbolicLink(
                bin.resolve("kubectl"), Executables.require("kubectl").toRealPath());
        Optional<Path> helm = Executables.find("helm");
        if (helm.isPresent()) {
            Files.createSymbolicLink(bin.resolve("helm"), helm.get().toRealPath());
        }
        Files.writeString(
                dir.env(),
                "export KUBECONFIG=" + shellQuote(dir.kubeconfig()) + "\nexport PATH=" + shellQuote(bin)
                        + ":\"$PATH\"\n");
    }

    /** Quotes the path, if necessary, so that a shell reads it as one word. */
    public static String shellQuote(Path path) {
        String text = path.toString();
        return text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
