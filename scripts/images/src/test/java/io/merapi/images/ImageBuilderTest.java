package io.merapi.images;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarFile;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The layers, user and entrypoint of the images, and the errors for a bad base or name. */
class ImageBuilderTest {
    @TempDir
    Path dir;

    private BaseImage folder;

    @BeforeEach
    void makeABaseAndBuilds() throws Exception {
        file("base/bin/sh", "rwx------");
        file("JVM/quarkus-run.jar", "rw-------");
        file("JVM/lib/main/org.other.jar", "rw-------");
        file("JVM/lib/main/io.merapi.core.jar", "rw-------");
        file("NATIVE/merapi-scheduler-runner", "rwx------");
        file("NATIVE/libjava.so", "rw-------");
        file("NATIVE/fingerprint", "rw-------");
        folder = BaseImage.parse(dir.resolve("base").toString());
    }

    @Test
    void aNativeImageHasItsLibrariesAndRunsAsAUserWhoCanChangeNothing() throws Exception {
        ImageTar image = build(ImageFlavor.NATIVE, folder, "amd64");

        assertThat(image.manifest().at("/RepoTags/0").asText()).isEqualTo("team/merapi-scheduler:1.2");
        assertThat(image.config().at("/config/User").asText()).isEqualTo("65532:65532");
        assertThat(layers(image))
                .containsExactly(
                        List.of("0 755 bin/sh"), List.of("0 644 app/libjava.so", "0 755 app/merapi-scheduler-runner"));
    }

    @Test
    void otherPeoplesLibrariesHaveALayerOfTheirOwn() throws Exception {
        assertThat(layers(build(ImageFlavor.JVM, folder, "amd64")))
                .endsWith(
                        List.of("0 644 app/lib/main/org.other.jar"),
                        List.of("0 644 app/lib/main/io.merapi.core.jar", "0 644 app/quarkus-run.jar"));
    }

    @Test
    void aRebuildGivesTheSameImage() throws Exception {
        JsonNode first = build(ImageFlavor.JVM, folder, "amd64").config();
        Files.setLastModifiedTime(dir.resolve("JVM/quarkus-run.jar"), FileTime.fromMillis(86_400_000));

        assertThat(build(ImageFlavor.JVM, folder, "amd64").config()).isEqualTo(first);
    }

    @Test
    void aTarIsABaseForItsOwnArchitectureOnly() throws Exception {
        BaseImage tar = BaseImage.parse(
                build(ImageFlavor.NATIVE, folder, "arm64").file().toString());

        ImageTar image = build(ImageFlavor.JVM, tar, "arm64");
        assertThat(image.config().path("architecture").asText()).isEqualTo("arm64");
        assertThat(image.config().at("/config/Entrypoint/0").asText()).isEqualTo("java");
        assertThat(layers(image)).hasSize(4).startsWith(List.of("0 755 bin/sh"));
        assertThatThrownBy(() -> build(ImageFlavor.JVM, tar, "amd64")).hasMessageEndingWith("is for arm64, not amd64");
    }

    @Test
    void aFolderWhoseLinksWouldBeLostIsRefused() throws Exception {
        Files.createSymbolicLink(dir.resolve("base/sbin"), Path.of("bin"));

        assertThatThrownBy(() -> build(ImageFlavor.JVM, folder, "amd64"))
                .hasMessageContaining("sbin is a link to a folder");
    }

    @Test
    void mistakesAreNamed() {
        assertThatThrownBy(() -> BaseImage.parse("bsae.tar")).hasMessage("the base bsae.tar does not exist");
        assertThatThrownBy(() -> BaseImage.parse("two words"))
                .hasMessageContaining("not a file, a folder or an image's name");
        assertThatThrownBy(() -> build(ImageFlavor.JVM, new BaseImage.SavedTar(dir.resolve("base/bin/sh")), "amd64"))
                .hasMessageContaining("is not an image as `docker save` writes it");
        assertThatThrownBy(() -> new ImageBuilder(ImageFlavor.JVM, folder, "amd64", "team", "a/b").name("scheduler"))
                .hasMessageStartingWith("\"a/b\" is not a tag");
        assertThatThrownBy(() -> new ImageBuilder(ImageFlavor.JVM, folder, "amd64", "team/Ours", "1").name("scheduler"))
                .hasMessageStartingWith("\"team/Ours\" is not a repository");
        assertThatThrownBy(() -> ImageFlavor.NATIVE.layers("scheduler", dir))
                .hasMessageEndingWith("run ./dev build --native");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1000000000 | 0 | -Xmx700000000 -XX:+ExitOnOutOfMemoryError -Dmore
            ''         | 0 | -XX:+ExitOnOutOfMemoryError -Dmore
            1Gi        | 2 | MERAPI_MEMORY_LIMIT must be a number of bytes, not "1Gi"
            0          | 2 | MERAPI_MEMORY_LIMIT must be a number of bytes, not "0"
            """)
    void aNativeHeapFollowsTheLimit(String limit, int exitCode, String printed) throws Exception {
        var command = new ArrayList<>(ImageFlavor.NATIVE.entrypoint("scheduler"));
        command.set(command.indexOf("/app/merapi-scheduler-runner"), "/bin/echo");
        command.add("-Dmore");
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("MERAPI_MEMORY_LIMIT", limit);
        Process process = builder.start();

        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).isEqualTo(printed + "\n");
        assertThat(process.waitFor()).isEqualTo(exitCode);
    }

    private void file(String name, String mode) throws IOException {
        Path file = dir.resolve(name);
        Files.createDirectories(file.getParent());
        Files.setPosixFilePermissions(Files.writeString(file, name), PosixFilePermissions.fromString(mode));
    }

    private ImageTar build(ImageFlavor flavor, BaseImage base, String arch) throws Exception {
        Path scratch = Files.createTempDirectory(dir, "build");
        return new ImageTar(new ImageBuilder(flavor, base, arch, "team", "1.2")
                .write("scheduler", dir.resolve(flavor.name()), scratch.resolve("out"), scratch.resolve("cache")));
    }

    /** The owner, mode and name of each layer's files. */
    private static List<List<String>> layers(ImageTar image) throws Exception {
        var layers = new ArrayList<List<String>>();
        try (var tar = new TarFile(image.file())) {
            for (JsonNode name : image.manifest().path("Layers")) {
                TarArchiveEntry blob = tar.getEntries().stream()
                        .filter(entry -> entry.getName().equals(name.asText()))
                        .findFirst()
                        .orElseThrow();
                var files = new ArrayList<String>();
                try (var layer = new TarArchiveInputStream(new GZIPInputStream(tar.getInputStream(blob)))) {
                    for (var entry = layer.getNextEntry(); entry != null; entry = layer.getNextEntry()) {
                        if (!entry.isDirectory()) {
                            files.add("%d %o %s"
                                    .formatted(entry.getLongUserId(), entry.getMode() & 0777, entry.getName()));
                        }
                    }
                }
                layers.add(files);
            }
        }
        return layers;
    }
}
