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
 * Follows volcano-scheduler.conf, and keeps the last good configuration when it is wrong. It reads the file again and again
 * rather than watching it, because editors and the kubelet replace files in ways that a watch misses.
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

    /** The file has been read once when this returns, so that no decision is made without it. */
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

    /** A file that is half written may well parse, so only one that reads the same twice counts. */
    void poll() {
        ReadResult readResult = read();
        if (readResult.equals(lastRead) && !readResult.equals(lastApplied)) {
            apply(readResult);
        }
        lastRead = readResult;
    }

    private void apply(ReadResult readResult) {
        lastApplied = readResult;
        try {
            switch (readResult) {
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
