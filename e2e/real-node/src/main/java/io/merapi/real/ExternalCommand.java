package io.merapi.real;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/** A program, such as kubectl or helm, with the arguments that every call starts with. */
record ExternalCommand(List<String> command) {
    ExternalCommand(String... command) {
        this(List.of(command));
    }

    /** Returns the program's stdout and stderr together. If the program fails, throws with that output. */
    String run(String... arguments) {
        List<String> whole =
                Stream.concat(command.stream(), Stream.of(arguments)).toList();
        try {
            Process process =
                    new ProcessBuilder(whole).redirectErrorStream(true).start();
            process.getOutputStream().close();
            String printed = process.inputReader().readAllAsString();
            if (process.waitFor() != 0) {
                throw new IllegalStateException(String.join(" ", whole) + " failed:\n" + printed);
            }
            return printed;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted while running " + whole, e);
        }
    }
}
