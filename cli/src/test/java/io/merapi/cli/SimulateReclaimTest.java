package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** simulate plays the waits that come before an eviction, also where no job ever ends. */
class SimulateReclaimTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8 | ''                       | 1
            1 | ''                       | 31
            8 | runTime: {protected: 3h} | 180
            1 | runTime: {protected: 3h} | 210
            """)
    void theClaimantStartsWhenItsWaitIsOver(int pods, String policy, int minute, @TempDir Path folder)
            throws IOException {
        String cluster = node("n0", 4)
                + node("n1", 4)
                + node("n2", 4)
                + node("n3", 4)
                + """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: other}, spec: {weight: 1}}
                ---
                {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: other}, spec: {%s}}
                """.formatted(policy)
                + job("big", 16, "", "queue: other,")
                + job("small", pods, "annotations: {merapi.io/submit-after: 1m},", "");
        Path conf = Files.writeString(
                folder.resolve("conf"), SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, reclaim,"));

        JsonNode result =
                simulate(cluster, "-o=json", "--scheduler-conf=" + conf).json();

        assertThat(result.path("evictions").findValuesAsText("name")).containsExactly("vcjob/big");
        assertThat(result.at("/jobs/1/name").asText()).isEqualTo("vcjob/small");
        assertThat(result.at("/jobs/1/start").asInt() / 60).isBetween(minute, minute + 1);
    }
}
