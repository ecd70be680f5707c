package io.merapi.cli.console;

import io.merapi.cli.files.Document;
import io.merapi.cli.files.Manifests;
import io.merapi.cli.state.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The files that a command line names. */
public record UserFiles(Terminal terminal) {
    /** The text of a file, or with "-", of the standard input. */
    public String read(String file) {
        try (InputStream bytes = file.equals("-") ? terminal.in() : Files.newInputStream(Path.of(file))) {
            return Manifests.text(file, bytes);
        } catch (IOException e) {
            throw new Failure("cannot read " + file + ": " + cause(e), e);
        }
    }

    /** A folder stands for its YAML and JSON files, as it does for kubectl. */
    public List<Document> documents(List<String> files) {
        return files.stream()
                .flatMap(UserFiles::within)
                .flatMap(file -> {
                    List<Document> documents = Manifests.read(file, read(file));
                    if (documents.isEmpty()) {
                        terminal.warn(file + " has no objects");
                    }
                    return documents.stream();
                })
                .toList();
    }

    private static Stream<String> within(String file) {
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
            throw new Failure("cannot read " + file + ": " + cause(e), e);
        }
    }

    public void write(String file, String text) {
        try {
            Files.writeString(Path.of(file), text);
        } catch (IOException e) {
            throw new Failure("cannot write " + file + ": " + cause(e), e);
        }
    }

    private static String cause(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or folder";
            case AccessDeniedException _ -> "permission denied";
            default -> String.valueOf(failure.getMessage());
        };
    }
}
