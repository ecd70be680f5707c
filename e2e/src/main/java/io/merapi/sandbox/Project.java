package io.merapi.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where things are in a checkout. JVM builds are the copies that ./dev has {@code staged}, or else Maven's own. */
public record Project(Path root, boolean staged) {

    /** The checkout that ./dev or Maven named. */
    public static Project current() {
        return new Project(
                Path.of(System.getProperty("merapi.project", "."))
                        .toAbsolutePath()
                        .normalize(),
                Boolean.getBoolean("merapi.staged"));
    }

    public Path example(String name) {
        return root.resolve("examples").resolve(name);
    }

    Path manifest(String name) {
        return root.resolve("charts/merapi/files").resolve(name);
    }

    /** The options of the JVM images, as an argument file. */
    Path jvmOptions() {
        return root.resolve("scripts/images/src/main/resources/io/merapi/images/jvm.options");
    }

    /** The folder with everything that a service needs to run. */
    Path build(Component service, boolean compiledNatively) {
        if (compiledNatively) {
            return built(".build/native/" + service, "./dev build --native");
        }
        return staged
                ? built(".build/jvm/" + service, "./dev build")
                : built(service + "/service/target/quarkus-app", "mvn package");
    }

    /** The command line's program. It can be compiled natively only with a GraalVM, so it may be on the JVM all the same. */
    Path commandLine(boolean compiledNatively) {
        Path compiled = root.resolve(".build/native/cli/merapi");
        if (compiledNatively && Files.exists(compiled)) {
            return compiled;
        }
        return (staged ? built(".build/jvm/cli", "./dev build") : built("cli/target/dist", "mvn package"))
                .resolve("merapi");
    }

    private Path built(String name, String remedy) {
        Path folder = root.resolve(name);
        if (!Files.isDirectory(folder)) {
            throw new SandboxException(folder + " is missing; run " + remedy);
        }
        return folder;
    }
}
