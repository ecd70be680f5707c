package io.merapi.sandbox.config;

import io.merapi.sandbox.host.SandboxException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where things are in a checkout. JVM builds are the copies that ./dev has {@code staged}, or else Maven's own. */
public record ProjectPaths(Path root, boolean staged) {

    /** The checkout that ./dev or Maven named. */
    public static ProjectPaths current() {
        return new ProjectPaths(
                Path.of(System.getProperty("merapi.project", "."))
                        .toAbsolutePath()
                        .normalize(),
                Boolean.getBoolean("merapi.staged"));
    }

    public Path example(String name) {
        return root.resolve("examples").resolve(name);
    }

    public Path chartFile(String name) {
        return root.resolve("charts/merapi/files").resolve(name);
    }

    /** The options of the JVM images, as an argument file. */
    public Path jvmOptions() {
        return root.resolve("scripts/images/src/main/resources/io/merapi/images/jvm.options");
    }

    /** The folder with everything that a service needs to run. */
    public Path serviceBuild(Component service, boolean compiledNatively) {
        if (compiledNatively) {
            return requireBuilt(".build/native/" + service, "./dev build --native");
        }
        return staged
                ? requireBuilt(".build/jvm/" + service, "./dev build")
                : requireBuilt(service + "/service/target/quarkus-app", "mvn package");
    }

    /** The command line's program. It can be compiled natively only with a GraalVM, so it may be on the JVM all the same. */
    public Path cliExecutable(boolean compiledNatively) {
        Path compiled = root.resolve(".build/native/cli/merapi");
        if (compiledNatively && Files.exists(compiled)) {
            return compiled;
        }
        return (staged ? requireBuilt(".build/jvm/cli", "./dev build") : requireBuilt("cli/target/dist", "mvn package"))
                .resolve("merapi");
    }

    private Path requireBuilt(String name, String buildCommand) {
        Path folder = root.resolve(name);
        if (!Files.isDirectory(folder)) {
            throw new SandboxException(folder + " is missing; run " + buildCommand);
        }
        return folder;
    }
}
