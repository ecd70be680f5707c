package io.merapi.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where things are in a checkout. */
public record Project(Path root) {

    /** The checkout that ./dev or Maven named. */
    public static Project current() {
        return new Project(Path.of(System.getProperty("merapi.project", "."))
                .toAbsolutePath()
                .normalize());
    }

    public Path example(String name) {
        return root.resolve("examples").resolve(name);
    }

    Path manifest(String name) {
        return root.resolve("deploy").resolve(name);
    }

    /** The folder with everything that a service needs to run. */
    Path build(Component service, boolean compiledNatively) {
        Path folder =
                root.resolve(compiledNatively ? ".build/native/" + service : service + "/service/target/quarkus-app");
        if (!Files.isDirectory(folder)) {
            throw new SandboxException(service + " is not built: " + folder + " is missing. Run ./dev build"
                    + (compiledNatively ? " --native" : ""));
        }
        return folder;
    }
}
