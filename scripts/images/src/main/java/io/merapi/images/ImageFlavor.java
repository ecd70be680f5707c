package io.merapi.images;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Whether an image runs a service on the JVM or as a native executable. This decides its layers and its entrypoint.
 */
enum ImageFlavor {
    JVM,
    NATIVE;

    static final String APP_DIR = "/app";

    /** The other 40% of the memory limit is for classes, compiled code, threads and network buffers. */
    private static final String JVM_HEAP = "-XX:MaxRAMPercentage=60";

    /**
     * Sets the heap to 70% of MERAPI_MEMORY_LIMIT, because not every native-image toolchain reads the cgroup limit. $0
     * is the executable.
     */
    private static final String HEAP_SIZING_SCRIPT = """
            case ${MERAPI_MEMORY_LIMIT:-} in
              '') exec "$0" "$@" ;;
              0* | *[!0-9]*) printf 'MERAPI_MEMORY_LIMIT must be a number of bytes, not "%s"\\n' "$MERAPI_MEMORY_LIMIT" >&2; exit 2 ;;
              *) exec "$0" "-Xmx$((MERAPI_MEMORY_LIMIT / 10 * 7))" "$@" ;;
            esac""";

    List<FileEntriesLayer> layers(String service, Path build) throws IOException, ImageException {
        Path program = build.resolve(program(service));
        if (!Files.isRegularFile(program)) {
            throw new ImageException(program + " is missing; run ./dev build" + (this == NATIVE ? " --native" : ""));
        }
        return switch (this) {
            // The libraries seldom change, so an upgrade pulls only the second layer.
            case JVM ->
                List.of(
                        ImageLayers.of(
                                "libraries", build, APP_DIR, file -> file.startsWith("lib") && !isMerapiJar(file)),
                        ImageLayers.of(service, build, APP_DIR, file -> !file.startsWith("lib") || isMerapiJar(file)));
            case NATIVE -> List.of(ImageLayers.of(service, build, APP_DIR, file -> !file.endsWith("fingerprint")));
        };
    }

    List<String> entrypoint(String service) {
        String program = APP_DIR + "/" + program(service);
        return switch (this) {
            case JVM ->
                Stream.of(List.of("java", JVM_HEAP), jvmOptions(), List.of("-jar", program))
                        .flatMap(List::stream)
                        .toList();
            case NATIVE -> List.of("/bin/sh", "-c", HEAP_SIZING_SCRIPT, program, "-XX:+ExitOnOutOfMemoryError");
        };
    }

    private static List<String> jvmOptions() {
        try (InputStream file = requireNonNull(ImageFlavor.class.getResourceAsStream("jvm.options"))) {
            return new String(file.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith("-"))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String program(String service) {
        return this == JVM ? "quarkus-run.jar" : "merapi-" + service + "-runner";
    }

    private static boolean isMerapiJar(Path file) {
        return file.getFileName().toString().startsWith("io.merapi.");
    }
}
