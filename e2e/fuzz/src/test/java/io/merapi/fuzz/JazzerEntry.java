package io.merapi.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The entry points that Jazzer calls when scripts/fuzz.sh runs a fuzz target. */
public final class JazzerEntry {
    private static FuzzTarget target;

    private JazzerEntry() {}

    /** Writes each target's seeds to a subfolder of the folder in {@code args[0]}. */
    public static void main(String[] args) throws IOException {
        for (FuzzTarget each : FuzzTarget.values()) {
            Path folder = Files.createDirectories(Path.of(args[0], each.targetName()));
            List<byte[]> seeds = each.seeds();
            for (int i = 0; i < seeds.size(); i++) {
                Files.write(folder.resolve("seed-" + i), seeds.get(i));
            }
        }
    }

    public static void fuzzerInitialize(String[] args) {
        target = Stream.of(FuzzTarget.values())
                .filter(each -> each.targetName().equals(args[0]))
                .findFirst()
                .orElseThrow();
        // Loading and instrumenting the classes would count as a hang of the first input.
        target.seeds().forEach(target::check);
    }

    public static void fuzzerTestOneInput(byte[] input) {
        target.check(input);
    }
}
