package io.merapi.e2e.sandbox;

import io.merapi.sandbox.cli.DevMain;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Runs the Java main class behind ./dev. The script itself cannot be used, because it would start a second Maven inside
 * this one.
 */
public record DevRunner(Path dir) {
    CommandResult run(String... arguments) {
        var command = new ArrayList<>(List.of(arguments));
        command.addAll(List.of("--dir", dir.toString()));
        if (Boolean.getBoolean("native") && Set.of("up", "demo").contains(arguments[0])) {
            command.add("--native");
        }
        return dev(command);
    }

    CommandResult bench(Path out, String... arguments) {
        return dev(Stream.concat(Stream.of("bench", "--out", out.toString()), Stream.of(arguments))
                .toList());
    }

    /** The command to which ./dev hands its arguments. */
    public static List<String> javaCommand() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dmerapi.project=" + ProjectPaths.current().root(),
                "-cp",
                System.getProperty("java.class.path"),
                DevMain.class.getName());
    }

    private static CommandResult dev(List<String> arguments) {
        var command = new ArrayList<>(javaCommand());
        command.addAll(arguments);
        return CommandResult.run(new ProcessBuilder(command), "");
    }

    /** Runs a command in a shell that has sourced the sandbox's env file. */
    String shell(String command) {
        return CommandResult.run(
                        new ProcessBuilder(
                                        "sh",
                                        "-ec",
                                        ". \"$0\"; " + command,
                                        dir.resolve("env").toString())
                                .directory(ProjectPaths.current().root().toFile()),
                        "")
                .orThrow()
                .stdout();
    }

    long pid(String service) throws IOException {
        return Long.parseLong(
                Files.readString(dir.resolve("pids/" + service + ".pid")).strip());
    }

    /** Runs "down", and returns the pids of the processes that were still running before it. */
    List<Long> endLeftovers() {
        List<Long> left = processes();
        run("down").orThrow();
        return left;
    }

    /** Finds the sandbox's processes by their working directory, independently of the sandbox's own bookkeeping. */
    List<Long> processes() {
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> {
                    try {
                        return Files.readSymbolicLink(Path.of("/proc/" + pid + "/cwd"))
                                .equals(dir.toRealPath());
                    } catch (IOException e) {
                        return false;
                    }
                })
                .toList();
    }
}
