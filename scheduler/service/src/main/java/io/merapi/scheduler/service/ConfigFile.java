package io.merapi.scheduler.service;

import io.merapi.scheduler.config.ConfigException;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows volcano-scheduler.conf, and keeps the last good configuration when it is wrong. It reads the file again and again
 * rather than watching it, because editors and the kubelet replace files in ways that a watch misses.
 */
final class ConfigFile {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigFile.class);
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final int MAX_BYTES = 1024 * 1024;

    private sealed interface Reading {}

    private record Text(String text) implements Reading {}

    private record Unreadable(String cause) implements Reading {}

    private final Path path;
    private final Consumer<Change> changes;
    private final Consumer<Boolean> verdicts;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("configuration").unstarted(this::follow);
    private @Nullable Reading seen;
    private @Nullable Reading judged;
    private boolean everLoaded;

    ConfigFile(Path path, Consumer<Change> changes, Consumer<Boolean> verdicts) {
        this.path = path;
        this.changes = changes;
        this.verdicts = verdicts;
    }

    /** The file has been read once when this returns, so that no decision is made without it. */
    void start() {
        judge(read());
        thread.start();
    }

    void stop() {
        thread.interrupt();
    }

    private void follow() {
        try {
            while (true) {
                Thread.sleep(INTERVAL);
                poll();
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped following {}", path);
        }
    }

    /** A file that is half written may well parse, so only one that reads the same twice counts. */
    void poll() {
        Reading reading = read();
        if (reading.equals(seen) && !reading.equals(judged)) {
            judge(reading);
        }
        seen = reading;
    }

    private void judge(Reading reading) {
        judged = reading;
        try {
            switch (reading) {
                case Text(String text) -> load(SchedulerConfig.parse(text));
                case Unreadable(String cause) -> refuse(cause);
            }
        } catch (ConfigException e) {
            refuse(String.valueOf(e.getMessage()));
        }
    }

    private void load(SchedulerConfig config) {
        changes.accept(new Change.Configured(config));
        verdicts.accept(true);
        everLoaded = true;
        config.warnings().forEach(warning -> LOG.warn("{}: {}", path, warning));
        LOG.info("Loaded the configuration from {}", path);
    }

    private void refuse(String problem) {
        verdicts.accept(false);
        LOG.error("{}: {}. The {} configuration stays in force", path, problem, everLoaded ? "last good" : "built-in");
    }

    private Reading read() {
        try (InputStream file = Files.newInputStream(path)) {
            byte[] bytes = file.readNBytes(MAX_BYTES + 1);
            boolean utf16 = bytes.length >= 2 && (bytes[0] == (byte) 0xFF || bytes[0] == (byte) 0xFE);
            return bytes.length > MAX_BYTES
                    ? new Unreadable("the file is larger than 1 MiB")
                    : new Text(new String(bytes, utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
        } catch (NoSuchFileException e) {
            return new Unreadable("the file does not exist");
        } catch (AccessDeniedException e) {
            return new Unreadable("permission to read the file is denied");
        } catch (IOException e) {
            return new Unreadable("the file cannot be read: " + e.getMessage());
        }
    }
}
