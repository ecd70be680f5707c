package io.merapi.sandbox.host;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The exit code and the output of a program that has finished. */
public record CommandResult(int exitCode, String stdout, String stderr) {
    private static final Duration LIMIT = Duration.ofMinutes(10);

    /**
     * Runs the program, and waits until it has exited and its output streams are closed, also by any child that
     * inherited them.
     */
    public static CommandResult run(ProcessBuilder program, String input) {
        try {
            Process process = program.start();
            try {
                var stdout = readAsync(process.getInputStream());
                var stderr = readAsync(process.getErrorStream());
                Thread.startVirtualThread(() -> writeInput(process, input));
                int exitCode = process.onExit()
                        .get(LIMIT.toSeconds(), TimeUnit.SECONDS)
                        .exitValue();
                return new CommandResult(exitCode, stdout.get(1, TimeUnit.MINUTES), stderr.get(1, TimeUnit.MINUTES));
            } finally {
                process.destroyForcibly();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SandboxException("interrupted while running " + program.command(), e);
        } catch (IOException | ExecutionException | TimeoutException e) {
            throw new SandboxException("cannot run " + program.command() + " to its end: " + e, e);
        }
    }

    private static CompletableFuture<String> readAsync(InputStream stream) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (stream) {
                        return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> Thread.ofPlatform().daemon().start(task));
    }

    private static void writeInput(Process process, String input) {
        try (var stdin = process.outputWriter(StandardCharsets.UTF_8)) {
            stdin.write(input);
        } catch (IOException e) {
            // The program ended without reading it all; its exit code and stderr say why.
        }
    }

    public boolean ok() {
        return exitCode == 0;
    }

    public CommandResult orThrow() {
        if (!ok()) {
            throw new SandboxException(toString());
        }
        return this;
    }

    @Override
    public String toString() {
        return (stdout + stderr).stripTrailing() + (ok() ? "" : "\n(exit code " + exitCode + ")");
    }
}
