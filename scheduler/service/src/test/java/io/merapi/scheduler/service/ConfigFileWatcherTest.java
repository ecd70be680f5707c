package io.merapi.scheduler.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileWatcherTest {
    private final List<Change> loaded = new ArrayList<>();
    private final List<Boolean> verdicts = new ArrayList<>();
    private final Path path;
    private final ConfigFileWatcher file;

    ConfigFileWatcherTest(@TempDir Path folder) {
        path = folder.resolve("volcano-scheduler.conf");
        file = new ConfigFileWatcher(path, loaded::add, verdicts::add);
    }

    @Test
    void aFileThatIsStillBeingWrittenIsNotLoaded() throws IOException {
        Files.writeString(path, "actions: enqueue");
        file.poll();
        Files.writeString(path, SchedulerConfig.BUILT_IN);
        poll(4);
        assertThat(loaded).containsExactly(new Change.ConfigLoaded(SchedulerConfigParser.builtIn()));
    }

    @Test
    void aMissingOrWrongFileIsRefusedOnceAndChangesNothing() throws IOException {
        poll(3);
        Files.writeString(path, "actions: [");
        poll(3);
        assertThat(verdicts).containsExactly(false, false);
        assertThat(loaded).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void aByteOrderMarkSaysHowToReadIt(Charset encoding) throws IOException {
        Files.write(path, ("\uFEFF" + SchedulerConfig.BUILT_IN).getBytes(encoding));
        poll(2);
        assertThat(loaded).containsExactly(new Change.ConfigLoaded(SchedulerConfigParser.builtIn()));
    }

    private void poll(int times) {
        IntStream.range(0, times).forEach(_ -> file.poll());
    }
}
