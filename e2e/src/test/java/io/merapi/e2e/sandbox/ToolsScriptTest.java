package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.sandbox.host.Executables;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs scripts/tools.sh with an almost empty PATH. Its downloads come from a server on loopback. */
class ToolsScriptTest {
    private static final String KUBECTL = "#!/bin/sh\necho Client Version: v1.34.3\n";
    private static final List<String> BASICS = List.of(
            "awk",
            "chmod",
            "curl",
            "dirname",
            "flock",
            "grep",
            "gzip",
            "ln",
            "mkdir",
            "readlink",
            "rm",
            "sha256sum",
            "tar",
            "touch",
            "uname");

    private final Map<String, byte[]> releasesByEnding = new ConcurrentHashMap<>();
    private final Path home;
    private final Path machine;
    private final HttpServer releaseServer;

    ToolsScriptTest(@TempDir Path home) throws IOException {
        this.home = home;
        machine = Files.createDirectory(home.resolve("bin"));
        for (String program : BASICS) {
            Files.createSymbolicLink(machine.resolve(program), Executables.require(program));
        }
        releaseServer = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        releaseServer.createContext("/", exchange -> {
            try (exchange) {
                String path = exchange.getRequestURI().getPath();
                Optional<byte[]> body = releasesByEnding.keySet().stream()
                        .filter(path::endsWith)
                        .findFirst()
                        .map(releasesByEnding::get);
                exchange.sendResponseHeaders(body.isPresent() ? 200 : 404, 0);
                exchange.getResponseBody().write(body.orElse(new byte[0]));
            }
        });
        releaseServer.start();
    }

    @AfterEach
    void stopServer() {
        releaseServer.stop(0);
    }

    @Test
    void takesTheMachinesToolWhenItsVersionIsRight() throws IOException {
        script(machine.resolve("kubectl"), "#!/bin/sh\necho Client Version: v1.35.1\n");

        assertThat(use("kubectl", "kubectl").orThrow().stdout()).contains("v1.35.1");
    }

    @Test
    void downloadsOnceWhenTheMachinesIsTooOld() throws Exception {
        script(machine.resolve("kubectl"), "#!/bin/sh\necho Client Version: v1.32.4\n");
        publish("/kubectl", KUBECTL);
        publish("/kubectl.sha256", sha256(KUBECTL.getBytes(StandardCharsets.UTF_8)));

        assertThat(use("kubectl", "kubectl").orThrow().stdout()).contains("v1.34.3");
        releasesByEnding.clear();
        assertThat(use("kubectl", "kubectl").orThrow().stdout()).contains("v1.34.3");
    }

    @Test
    void unpacksAnArchiveWhoseChecksumIsInAList() throws Exception {
        byte[] archive = publishArchive("etcd", "#!/bin/sh\necho etcd Version: 3.6.5\n");
        publish("/SHA256SUMS", """
                0000  etcd-v3.6.5-darwin-amd64.zip
                %1$s  etcd-v3.6.5-linux-amd64.tar.gz
                %1$s  etcd-v3.6.5-linux-arm64.tar.gz
                """.formatted(sha256(archive)));

        assertThat(use("etcd", "etcd").orThrow().stdout()).contains("3.6.5");
    }

    @Test
    void eachMajorOfHelmGoesByItsOwnName() throws Exception {
        script(machine.resolve("helm"), "#!/bin/sh\necho v4.1.0\n");
        byte[] archive = publishArchive("helm", "#!/bin/sh\necho v3.19.0\n");
        publish(".sha256sum", sha256(archive));

        assertThat(use("helm4", "helm4").orThrow().stdout()).contains("v4.1.0");
        CommandResult older = use("helm3", "helm3").orThrow();
        assertThat(older.stderr()).contains("/helm-v3.19.0-linux-");
        assertThat(older.stdout()).contains("v3.19.0");
    }

    @Test
    void refusesADownloadWithTheWrongChecksum() throws Exception {
        publish("/kubectl", KUBECTL);
        publish("/kubectl.sha256", sha256(new byte[0]));

        CommandResult result = use("kubectl", "kubectl");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).contains("the SHA-256 of kubectl is");
        assertThat(home.resolve(".cache/merapi/kubectl")).doesNotExist();
    }

    @Test
    void triesCondaForgeFirstAndSaysWhatIsMissing() throws IOException {
        script(machine.resolve("mamba"), "#!/bin/sh\nexit 1\n");

        assertThat(use("etcd", "etcd").stderr())
                .containsSubsequence(
                        "from conda-forge",
                        "mamba failed",
                        "cannot download",
                        "cannot find or install etcd 3.4 to 3.6");
    }

    private CommandResult use(String tool, String thenRun) {
        var shell = new ProcessBuilder(
                "bash",
                "-euo",
                "pipefail",
                "-c",
                "source \"$0\"; use \"$1\"; \"$2\"",
                ProjectPaths.current().root().resolve("scripts/tools.sh").toString(),
                tool,
                thenRun);
        shell.environment().clear();
        shell.environment()
                .putAll(Map.of(
                        "root",
                        home.toString(),
                        "HOME",
                        home.toString(),
                        "PATH",
                        machine.toString(),
                        "MERAPI_MIRROR",
                        "http://127.0.0.1:" + releaseServer.getAddress().getPort()));
        return CommandResult.run(shell, "");
    }

    /** Serves a .tar.gz that holds one script in a folder, and returns its bytes. */
    private byte[] publishArchive(String program, String text) throws IOException {
        script(Files.createDirectory(home.resolve("release")).resolve(program), text);
        CommandResult.run(new ProcessBuilder("tar", "-czf", "release.tgz", "release").directory(home.toFile()), "")
                .orThrow();
        byte[] archive = Files.readAllBytes(home.resolve("release.tgz"));
        releasesByEnding.put(".tar.gz", archive);
        return archive;
    }

    private void publish(String ending, String text) {
        releasesByEnding.put(ending, text.getBytes(StandardCharsets.UTF_8));
    }

    private static void script(Path file, String text) throws IOException {
        Files.setPosixFilePermissions(Files.writeString(file, text), PosixFilePermissions.fromString("rwx------"));
    }

    private static String sha256(byte[] content) throws Exception {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(content));
    }
}
