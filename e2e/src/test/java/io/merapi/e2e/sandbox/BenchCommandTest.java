package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs {@code ./dev bench} at a fiftieth of its size. It checks the counts in the report, and never a duration. */
@Tag("e2e")
class BenchCommandTest {
    private final Path out;
    private final DevRunner dev;

    BenchCommandTest(@TempDir Path out) {
        this.out = out;
        this.dev = new DevRunner(out.resolve("sandbox"));
    }

    @AfterEach
    void leavesNoProcess() {
        assertThat(dev.endLeftovers()).isEmpty();
    }

    @Test
    void aBurstIsCountedOnEachSystem() throws IOException {
        JsonNode results = run("burst").path("results");
        assertThat(results.findValuesAsText("contender")).containsExactly("floor", "merapi-jvm", "kube-scheduler");
        assertThat(results)
                .allSatisfy(result -> assertThat(result.at("/runs/0/cost/writes/pods~1binding POST")
                                .asInt())
                        .isEqualTo(100));
        JsonNode writes = results.at("/1/runs/0/cost/writes");
        assertThat(writes.path("pods POST").asInt()).isEqualTo(100);
        assertThat(writes.path("podgroups POST").asInt()).isEqualTo(5);
        // Events are delayed during a burst of writes, and every one must be sent afterwards.
        assertThat(writes.path("events POST").asInt()).isGreaterThanOrEqualTo(105);
        assertThat(writes.path("jobs/status PATCH").asInt()).isGreaterThanOrEqualTo(5);
        assertThat(out.resolve("results.svg")).content().contains("kube-scheduler");
    }

    @Test
    @Tag("long")
    void stuckPodsAreMarkedAndABacklogAtRestIsNotWrittenTo() throws IOException {
        JsonNode report = run("stuck", "backlog", "start", "core", "trace", "--only", "merapi-jvm");
        assertThat(report.at("/results/0/runs/0/cost/writes/pods~1status PATCH").asInt())
                .isEqualTo(100);
        assertThat(report.at("/results/1/runs/0/cost/writes/pods~1binding POST").asInt())
                .isEqualTo(3 * 8);
        assertThat(report.at("/results/1/idle/quiet").asBoolean()).isTrue();
        assertThat(report.get("starts"))
                .hasSize(3)
                .allMatch(start -> start.get("residentMib").asDouble() > 0);
        assertThat(report.at("/core/large/pods").asInt()).isEqualTo(2_000);
        assertThat(report.at("/core/reclaim/200/seconds").asDouble()).isPositive();
        assertThat(report.at("/traces/2/utilisation").asDouble()).isBetween(0.1, 1.0);
        assertThat(report.at("/core/small/retainedMib").asDouble()).isPositive();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            brust                 | did you mean "burst"?
            --only volcano-tuned  | volcano-tuned needs --volcano DIR
            --volcano /nowhere    | /nowhere/vc-scheduler is missing
            --runs 0              | --runs takes 1 to 10, not 0
            packing --openb /no   | /no/openb_node_list_gpu_node.csv is missing
            fairness --philly /no | /no/trace_job_Philly_SLO.csv is missing
            """)
    void aMistakeIsNamed(String arguments, String message) {
        CommandResult result = dev.bench(out, arguments.split(" ", -1));
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.stderr()).contains(message).doesNotContain("\tat ");
    }

    private JsonNode run(String... arguments) throws IOException {
        String tables = dev.bench(
                        out,
                        Stream.concat(Stream.of(arguments), Stream.of("--shrink=50", "--runs=1"))
                                .toArray(String[]::new))
                .orThrow()
                .stdout();
        assertThat(out.resolve("results.md")).hasContent(tables);
        return Json.MAPPER.readTree(out.resolve("results.json").toFile());
    }
}
