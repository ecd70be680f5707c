package io.merapi.sandbox.config;

import io.merapi.sandbox.host.SandboxException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Locates the examples, chart files and build outputs in a checkout.
 *
 * @param staged whether to use the JVM builds that ./dev has copied to .build/, and not those in Maven's target folders
 */
public record ProjectPaths(Path root, boolean staged) {

    /** The checkout that ./dev or Maven passed in the system property {@code merapi.project}. */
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

    /** The Java argument file with the options that the JVM images use. */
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

    /**
     * The {@code merapi} executable. Compiling it natively needs a local GraalVM, so this falls back to the JVM build.
     */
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
