package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The webhook accepts Volcano's valid examples and denies its invalid ones. They are read from MERAPI_VOLCANO_DATA.
 */
@EndToEnd
@EnabledIfEnvironmentVariable(named = "MERAPI_VOLCANO_DATA", matches = ".+")
class VolcanoExamplesTest {
    private static final Pattern KIND = Pattern.compile("(?m)^kind: (Job|Queue)\\s*$");

    private final Cluster cluster;
    private final Path examples = Path.of(System.getenv("MERAPI_VOLCANO_DATA"), "examples");

    VolcanoExamplesTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void everyValidQueueAndJobIsAccepted() throws IOException {
        List<Path> queues = validExamples("Queue");
        List<Path> jobs = validExamples("Job");
        assertThat(queues).isNotEmpty();
        assertThat(jobs).isNotEmpty();

        queues.forEach(file -> assertAccepted(file, "--dry-run=none"));
        // Some of the jobs share a name.
        jobs.forEach(file -> assertAccepted(file, "--dry-run=server"));
    }

    @ParameterizedTest
    @CsvSource({
        "duplicatedPolicyEvent, is already handled by",
        "duplicatedTaskName, is already the name of",
        "minAvailable, spec.minAvailable:"
    })
    void anInvalidJobIsRefusedForItsOwnFault(String name, String error) {
        CommandResult result = cluster.kubectl(
                "create",
                "-f",
                examples.resolve("invalid_jobs_" + name + "-webhook-deny.yaml").toString());

        assertThat(result.stderr()).contains("denied the request", error);
    }

    private void assertAccepted(Path file, String dryRun) {
        CommandResult result = cluster.kubectl("create", dryRun, "-f", file.toString());
        assertThat(result.exitCode())
                .as("%s: %s", file.getFileName(), result.stderr())
                .isZero();
    }

    private List<Path> validExamples(String kind) throws IOException {
        var found = new ArrayList<Path>();
        try (Stream<Path> files = Files.list(examples)) {
            for (Path file : files.sorted().toList()) {
                if (!file.getFileName().toString().startsWith("invalid_jobs_")
                        && KIND.matcher(Files.readString(file))
                                .results()
                                .anyMatch(match -> match.group(1).equals(kind))) {
                    found.add(file);
                }
            }
        }
        return found;
    }
}
