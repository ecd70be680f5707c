package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What docs/tasks/logs.md promises: a line for each admission review, and JSON logs from all three services. */
@EndToEnd
class LogsTest {
    private final Cluster cluster;

    LogsTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aCreationAndADenialAreLoggedAndADryRunIsNot() {
        String job = "Job " + cluster.namespace() + "/";

        cluster.dryRun(YamlManifests.job("tried")).orThrow();
        cluster.apply(YamlManifests.job("allowed"));
        cluster.tryApply(YamlManifests.jobIn("denied", "missing"));

        cluster.eventually(() -> assertThat(cluster.service(Component.ADMISSION).log())
                .contains(
                        job + "allowed: CREATE allowed at /jobs/mutate",
                        job + "allowed: CREATE allowed at /jobs/validate",
                        job + "denied: CREATE denied at /jobs/validate: spec.queue: queue \"missing\" does not exist")
                .doesNotContain(job + "tried"));
    }

    @Test
    void aUsersTextCannotStartALine() {
        String plugins = "plugins: {\"x\\nFORGED\": []}";

        cluster.tryApply(YamlManifests.job("forger", plugins, YamlManifests.task("work", 1)));

        cluster.eventually(() -> assertThat(
                        cluster.service(Component.ADMISSION).log().lines().filter(line -> line.contains("FORGED")))
                .singleElement()
                .asString()
                .contains("Job " + cluster.namespace() + "/forger: CREATE denied"));
    }

    @ParameterizedTest
    @EnumSource(names = {"ADMISSION", "CONTROLLER", "SCHEDULER"})
    void everyLineIsJsonWhenTheChartsVariableIsSet(Component service) throws IOException {
        Map<String, String> settings =
                Map.of("QUARKUS_LOG_CONSOLE_JSON_ENABLED", "true", "QUARKUS_SHUTDOWN_DELAY", "0s");
        try (var replica = ExtraReplica.start(cluster.sandbox(), service, "json", settings)) {
            cluster.eventually(() -> {
                assertThat(replica.log()).contains("started in");
                for (String line : replica.log().lines().toList()) {
                    assertThat(Json.MAPPER.readTree(line).fieldNames())
                            .toIterable()
                            .as(line)
                            .contains("timestamp", "level", "message");
                }
            });
        }
    }
}
