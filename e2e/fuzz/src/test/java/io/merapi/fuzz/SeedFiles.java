package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Reads the seed inputs in the resource folder seeds/. A line with only %% separates two inputs. */
final class SeedFiles {
    private SeedFiles() {}

    static List<String> read(String name) {
        try (InputStream file = SeedFiles.class.getResourceAsStream("/seeds/" + name + ".txt")) {
            return List.of(
                    new String(file.readAllBytes(), UTF_8).stripTrailing().split("\n%%\n", -1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
