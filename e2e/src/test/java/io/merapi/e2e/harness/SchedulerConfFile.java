package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** The configuration file of the shared sandbox's scheduler, which tests can replace. */
final class SchedulerConfFile {
    private final SandboxDir dir;
    private final String standard;
    private String current = "";

    SchedulerConfFile(SandboxDir dir, String standard) {
        this.dir = dir;
        this.standard = standard;
        write(standard);
    }

    Path file() {
        return dir.path().resolve("volcano-scheduler.conf");
    }

    /** Writes the file, and waits until the scheduler logs that it has loaded or rejected it. */
    void replace(Sandbox sandbox, String text) {
        if (text.equals(current)) {
            return;
        }
        if (!sandbox.isRunning(Component.SCHEDULER)) {
            write(text);
            return;
        }
        int before = log().length();
        write(text);
        try {
            sandbox.publishSchedulerConf();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Await.atMost(Cluster.TIMEOUT)
                .untilAsserted(() -> assertThat(log().substring(before))
                        .as("the scheduler's log since its configuration changed")
                        .containsIgnoringCase("configuration"));
    }

    void restore(Sandbox sandbox) {
        replace(sandbox, standard);
    }

    private String log() {
        return dir.logTail(Component.SCHEDULER, Integer.MAX_VALUE);
    }

    private void write(String text) {
        try {
            Path temporary =
                    Files.writeString(Files.createDirectories(dir.path()).resolve("next.conf"), text);
            Files.move(temporary, file(), StandardCopyOption.ATOMIC_MOVE);
            current = text;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
