package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.cache.WaitReason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The handwritten reference pages list every wait reason and every key of Merapi's own that the code has. */
class ReferencePagesTest {
    private static final Path ROOT = Path.of("..");

    /** Many keys are private constants, or are in modules that the command line does not use, so sources are read. */
    private static final List<String> SOURCES = List.of(
            "api-crds/src/main",
            "admission/core/src/main",
            "admission/service/src/main",
            "controller/core/src/main",
            "controller/wiring/src/main",
            "scheduler/core/src/main",
            "scheduler/wiring/src/main",
            "cli/src/main/java",
            "e2e/src/main/java/io/merapi/sandbox",
            "charts/merapi/templates");

    /** A string literal that starts with a key, or with the fixed part of one, such as "merapi.io/image.". */
    private static final Pattern KEY = Pattern.compile("\"((?:[a-z]+\\.)?merapi\\.io/[\\w.-]*)");

    /** The API group of snapshot files, and a marker that never leaves the controller's memory. */
    private static final Set<String> NOT_KEYS = Set.of("cli.merapi.io/", "cli.merapi.io/v1", "merapi.io/unreadable");

    @Test
    void everyWaitReasonHasARow() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/reference/reasons.md"));
        String waitReasons = page.substring(page.indexOf("\n## Wait reasons"), page.indexOf("\n## Job reasons"));

        assertThat(Arrays.stream(WaitReason.Code.values())
                        .map(WaitReason.Code::wire)
                        .filter(reason -> !waitReasons.contains("\n| `" + reason + "` |")))
                .as("wait reasons that docs/reference/reasons.md lacks")
                .isEmpty();
    }

    @Test
    void everyKeyIsListed() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/reference/annotations.md"));
        Set<String> keys = keysInSources();

        assertThat(keys).contains("merapi.io/suspend", "sandbox.merapi.io/dead");
        // On the page, a key's variable part is in capitals: merapi.io/image.NAME.
        assertThat(keys.stream()
                        .filter(key -> !Pattern.compile("`" + Pattern.quote(key) + "[A-Z.]*`")
                                .matcher(page)
                                .find()))
                .as("keys that docs/reference/annotations.md lacks")
                .isEmpty();
    }

    private static Set<String> keysInSources() throws IOException {
        var keys = new TreeSet<String>();
        for (String folder : SOURCES) {
            try (Stream<Path> files = Files.walk(ROOT.resolve(folder))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    KEY.matcher(Files.readString(file)).results().forEach(match -> keys.add(match.group(1)));
                }
            }
        }
        keys.removeAll(NOT_KEYS);
        return keys;
    }
}
