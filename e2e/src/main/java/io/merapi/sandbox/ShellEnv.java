package io.merapi.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The file that a user sources to work in a sandbox, and the programs that it puts on the PATH. */
public final class ShellEnv {
    private ShellEnv() {}

    static void write(SandboxDir dir, Settings settings) throws IOException {
        Path bin = Files.createDirectory(dir.bin());
        for (String name : List.of("kubectl-merapi", "kubectl-create-vcjob", "vcctl", "kubectl_complete-merapi")) {
            Files.createSymbolicLink(bin.resolve(name), settings.project().commandLine(settings.nativeServices()));
        }
        Files.createSymbolicLink(
                bin.resolve("kubectl"), Programs.find("kubectl").toRealPath());
        Optional<Path> helm = Programs.lookFor("helm");
        if (helm.isPresent()) {
            Files.createSymbolicLink(bin.resolve("helm"), helm.get().toRealPath());
        }
        Files.writeString(
                dir.env(),
                "export KUBECONFIG=" + quoted(dir.kubeconfig()) + "\nexport PATH=" + quoted(bin) + ":\"$PATH\"\n");
    }

    /** As one word of a shell command. */
    public static String quoted(Path path) {
        String text = path.toString();
        return text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
