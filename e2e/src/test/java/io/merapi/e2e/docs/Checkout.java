package io.merapi.e2e.docs;

import io.merapi.sandbox.config.ProjectPaths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The project's own files. Git is not asked for them, because an unpacked archive has no repository. */
final class Checkout {
    static final Path ROOT = ProjectPaths.current().root();

    private static final Set<String> NOT_SOURCES = Set.of(".git", ".build", ".sandbox", ".idea", ".vscode", "target");

    private Checkout() {}

    /** Every file in the folder and below it, in the order of their names. */
    static Stream<Path> filesUnder(Path folder) {
        List<Path> entries;
        try (Stream<Path> listing = Files.list(folder)) {
            entries = listing.sorted().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return entries.stream()
                .filter(entry -> !NOT_SOURCES.contains(entry.getFileName().toString()))
                .flatMap(entry -> Files.isDirectory(entry) ? filesUnder(entry) : Stream.of(entry))
                .filter(Files::isRegularFile);
    }

    /** Bytes that are not UTF-8 are replaced, so any file can be read. */
    static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Names a place in a failure's message, as FILE:LINE. */
    static String location(Path file, int line) {
        return ROOT.relativize(file) + ":" + line;
    }
}
