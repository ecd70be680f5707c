package io.merapi.sandbox.config;

import static java.util.Objects.requireNonNull;

import io.merapi.sandbox.host.FileTrees;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** The folder of one sandbox, and the paths of its files. Other files in the folder are never touched. */
public record SandboxDir(Path path) {
    private static final String MARKER_FILE = ".merapi-sandbox";
    private static final List<String> DELETED_WHEN_DOWN = List.of("kubeconfig", "env", "pids", "state");
    private static final String LOGS = "logs";

    /**
     * Resolves links and relative parts, so that all paths to one folder give equal values, even if it does not exist
     * yet.
     */
    public static SandboxDir at(Path path) throws IOException {
        Path absolute = path.toAbsolutePath();
        Path existing = absolute;
        while (!Files.exists(existing)) {
            existing = requireNonNull(existing.getParent());
        }
        if (!Files.isDirectory(existing)) {
            throw new SandboxException("cannot keep a sandbox in " + path + ": " + existing + " is not a folder");
        }
        return new SandboxDir(
                existing.toRealPath().resolve(existing.relativize(absolute)).normalize());
    }

    public Path kubeconfig() {
        return path.resolve("kubeconfig");
    }

    public Path env() {
        return path.resolve("env");
    }

    /** The folder that {@link #env} adds to the PATH. */
    public Path bin() {
        return state("bin");
    }

    public Path log(Component component) {
        return path.resolve(LOGS).resolve(component + ".log");
    }

    public Path pid(Component component) {
        return path.resolve("pids").resolve(component + ".pid");
    }

    /** A file that only the sandbox itself reads: a key, etcd's data, a copy of a build. */
    public Path state(String name) {
        return path.resolve("state").resolve(name);
    }

    public Path kubeconfig(Component component) {
        return state(component + ".kubeconfig");
    }

    public boolean isSandbox() {
        return Files.exists(path.resolve(MARKER_FILE));
    }

    /**
     * Creates the marker file and returns it. Throws if the folder has no marker but holds files that the sandbox would
     * overwrite.
     */
    public Path markAsSandbox() throws IOException {
        if (!isSandbox()) {
            for (String name :
                    Stream.concat(DELETED_WHEN_DOWN.stream(), Stream.of(LOGS)).toList()) {
                if (Files.exists(path.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
                    throw new SandboxException(path.resolve(name)
                            + " was not made by a sandbox, and would be overwritten; choose another --dir");
                }
            }
            Files.createDirectories(path);
            Files.writeString(path.resolve(MARKER_FILE), "");
        }
        return path.resolve(MARKER_FILE);
    }

    public void reset() throws IOException {
        deleteAllButLogs();
        FileTrees.delete(path.resolve(LOGS));
        Files.createDirectory(path.resolve(LOGS));
        Files.createDirectory(path.resolve("pids"));
        Files.createDirectory(
                path.resolve("state"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Files.createFile(
                kubeconfig(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }

    public void deleteAllButLogs() throws IOException {
        for (String name : DELETED_WHEN_DOWN) {
            FileTrees.delete(path.resolve(name));
        }
    }

    public String logTail(Component component, int lines) {
        try {
            List<String> all = new String(Files.readAllBytes(log(component)), StandardCharsets.UTF_8)
                    .lines()
                    .toList();
            return String.join("\n", all.subList(Math.max(0, all.size() - lines), all.size()));
        } catch (IOException e) {
            return "(cannot read " + log(component) + ")";
        }
    }

    /** Copies the logs to where the next sandbox in this folder will not overwrite them. */
    public void copyLogs(Path to) throws IOException {
        FileTrees.delete(to);
        FileTrees.copy(path.resolve(LOGS), to);
    }
}
