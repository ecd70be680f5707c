package io.merapi.cli.options;

import io.merapi.cli.error.CommandException;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.output.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads and writes the files that are named on the command line, and turns I/O errors into messages for the user. */
public record FileArguments(Terminal terminal) {
    /** The text of a file, or with "-", of the standard input. */
    public String read(String file) {
        try (InputStream bytes = file.equals("-") ? terminal.in() : Files.newInputStream(Path.of(file))) {
            return ManifestReader.readText(file, bytes);
        } catch (IOException e) {
            throw new CommandException("cannot read " + file + ": " + describe(e), e);
        }
    }

    /** Reads the objects of the files. As with kubectl, a folder means the YAML and JSON files in it. */
    public List<ManifestDocument> documents(List<String> files) {
        return files.stream()
                .flatMap(FileArguments::expandDirectory)
                .flatMap(file -> {
                    List<ManifestDocument> documents = ManifestReader.read(file, read(file));
                    if (documents.isEmpty()) {
                        terminal.warn(file + " has no objects");
                    }
                    return documents.stream();
                })
                .toList();
    }

    private static Stream<String> expandDirectory(String file) {
        if (!Files.isDirectory(Path.of(file))) {
            return Stream.of(file);
        }
        try (Stream<Path> entries = Files.list(Path.of(file))) {
            return entries
                    .map(Path::toString)
                    .filter(name -> name.matches("(?is).*\\.(ya?ml|json)"))
                    .sorted()
                    .toList()
                    .stream();
        } catch (IOException e) {
            throw new CommandException("cannot read " + file + ": " + describe(e), e);
        }
    }

    public void write(String file, String text) {
        try {
            Files.writeString(Path.of(file), text);
        } catch (IOException e) {
            throw new CommandException("cannot write " + file + ": " + describe(e), e);
        }
    }

    private static String describe(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or folder";
            case AccessDeniedException _ -> "permission denied";
            default -> String.valueOf(failure.getMessage());
        };
    }
}
