package io.merapi.scheduler.service;

import io.merapi.scheduler.SchedulerConfigParser;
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
 * Reloads volcano-scheduler.conf when it changes, and keeps the last good configuration when the file is invalid. It
 * polls every 250 ms, because editors and the kubelet replace files in ways that a file watch misses.
 */
final class ConfigFileWatcher {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigFileWatcher.class);
    private static final Duration INTERVAL = Duration.ofMillis(250);
    private static final int MAX_BYTES = 1024 * 1024;

    private sealed interface ReadResult {}

    private record FileContent(String text) implements ReadResult {}

    private record ReadError(String cause) implements ReadResult {}

    private final Path path;
    private final Consumer<Change> changes;
    private final Consumer<Boolean> onValidated;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("configuration").unstarted(this::pollUntilStopped);
    private @Nullable ReadResult lastRead;
    private @Nullable ReadResult lastApplied;
    private boolean everLoaded;

    ConfigFileWatcher(Path path, Consumer<Change> changes, Consumer<Boolean> onValidated) {
        this.path = path;
        this.changes = changes;
        this.onValidated = onValidated;
    }

    /** Reads the file once before it returns, so that the first cycle has the configuration. */
    void start() {
        apply(read());
        thread.start();
    }

    void stop() {
        thread.interrupt();
    }

    private void pollUntilStopped() {
        try {
            while (true) {
                Thread.sleep(INTERVAL);
                poll();
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopped following {}", path);
        }
    }

    /** Applies the file only when two reads in a row agree, because a half-written file may well parse. */
    void poll() {
        ReadResult result = read();
        if (result.equals(lastRead) && !result.equals(lastApplied)) {
            apply(result);
        }
        lastRead = result;
    }

    private void apply(ReadResult result) {
        lastApplied = result;
        try {
            switch (result) {
                case FileContent(String text) -> load(SchedulerConfigParser.parse(text));
                case ReadError(String cause) -> reject(cause);
            }
        } catch (ConfigException e) {
            reject(String.valueOf(e.getMessage()));
        }
    }

    private void load(SchedulerConfig config) {
        changes.accept(new Change.ConfigLoaded(config));
        onValidated.accept(true);
        everLoaded = true;
        config.warnings().forEach(warning -> LOG.warn("{}: {}", path, warning));
        LOG.info("Loaded the configuration from {}", path);
    }

    private void reject(String problem) {
        onValidated.accept(false);
        LOG.error("{}: {}. The {} configuration stays in force", path, problem, everLoaded ? "last good" : "built-in");
    }

    private ReadResult read() {
        try (InputStream file = Files.newInputStream(path)) {
            byte[] bytes = file.readNBytes(MAX_BYTES + 1);
            boolean utf16 = bytes.length >= 2 && (bytes[0] == (byte) 0xFF || bytes[0] == (byte) 0xFE);
            return bytes.length > MAX_BYTES
                    ? new ReadError("the file is larger than 1 MiB")
                    : new FileContent(new String(bytes, utf16 ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8));
        } catch (NoSuchFileException e) {
            return new ReadError("the file does not exist");
        } catch (AccessDeniedException e) {
            return new ReadError("permission to read the file is denied");
        } catch (IOException e) {
            return new ReadError("the file cannot be read: " + e.getMessage());
        }
    }
}
