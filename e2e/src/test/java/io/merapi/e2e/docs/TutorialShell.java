package io.merapi.e2e.docs;

import io.merapi.e2e.sandbox.DevRunner;
import io.merapi.sandbox.ShellEnvFile;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Collectors;

/** A reader's terminal, in a folder that looks like the checkout. What one script exports, the next one has. */
record TutorialShell(Path folder) {
    /** The folder's ./dev is the real one without the build, which would start a second Maven inside this one. */
    static TutorialShell create(Path folder) throws IOException {
        String java = DevRunner.javaCommand().stream()
                .map(word -> ShellEnvFile.shellQuote(Path.of(word)))
                .collect(Collectors.joining(" "));
        Path dev = Files.writeString(folder.resolve("dev"), """
                #!/bin/sh
                if [ "$1" = up ] && %s; then set -- "$@" --native; fi
                exec %s "$@" --dir .sandbox
                """.formatted(Boolean.getBoolean("native"), java));
        Files.setPosixFilePermissions(dev, PosixFilePermissions.fromString("rwx------"));
        Files.createSymbolicLink(folder.resolve("examples"), Checkout.ROOT.resolve("examples"));
        Files.writeString(folder.resolve(".exports"), "");
        return new TutorialShell(folder);
    }

    /** Runs the script until its first failure. The result's stdout has the standard error too, as a terminal would. */
    CommandResult run(String script) {
        var bash = new ProcessBuilder(
                        "bash", "-eo", "pipefail", "-c", "source .exports\n" + script + "\nexport -p >.exports")
                .directory(folder.toFile())
                .redirectErrorStream(true);
        // Until the page sources the sandbox's env, kubectl must not reach a cluster of whoever runs the tests.
        bash.environment().put("KUBECONFIG", "/dev/null");
        bash.environment().put("KUBECACHEDIR", folder.resolve(".kube").toString());
        return CommandResult.run(bash, "");
    }
}
