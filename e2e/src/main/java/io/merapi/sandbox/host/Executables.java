package io.merapi.sandbox.host;

import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** Finds executables on the PATH. */
public final class Executables {
    private Executables() {}

    public static Path require(String name) {
        return find(name).orElseThrow(() -> new SandboxException(name + " is not on the PATH"));
    }

    public static Optional<Path> find(String name) {
        return Arrays.stream(requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name).toAbsolutePath())
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    public static Path java() {
        return Path.of(System.getProperty("java.home"), "bin", "java");
    }
}
