package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Simulations in which the scheduler reserves nodes for starving gangs. */
class SimulateReservationsTest {
    private static String queue(String name, String spec) {
        return "---\n{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: %s}, spec: {%s}}\n"
                .formatted(name, spec);
    }

    private static String onGpus(String manifests, int each) {
        return manifests.replace("requests: {cpu: 1}", "limits: {nvidia.com/gpu: " + each + "}");
    }

    private static String gpuNode(int gpus) {
        return node("one", 64).replace("memory: 16Gi", "memory: 16Gi, nvidia.com/gpu: " + gpus);
    }

    private static JsonNode outcomeOf(JsonNode result, String job) {
        return result.path("jobs")
                .valueStream()
                .filter(run -> run.path("name").asText().equals("vcjob/" + job))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void reservationsUnderOneCapabilityComeToRest() throws IOException {
        List<String> queues = List.of("b", "a", "a", "b", "c", "c");
        String jobs = IntStream.range(0, 6)
                .mapToObj(index -> onGpus(
                        job("j" + index, index < 4 ? 3 : 2, "", "queue: " + queues.get(index) + ","),
                        index < 4 ? 1 : 2))
                .collect(Collectors.joining());

        JsonNode result = simulate(
                        gpuNode(8)
                                + queue("parent", "capability: {nvidia.com/gpu: 6}")
                                + queue("a", "parent: parent")
                                + queue("b", "parent: parent")
                                + queue("c", "")
                                + jobs,
                        "--duration=1h",
                        "-o=json")
                .json();

        assertThat(result.path("jobs"))
                .hasSize(6)
                .allMatch(run -> run.path("end").asLong() - run.path("start").asLong() == 3600);
    }

    @Test
    void smallJobsDoNotWaitForAGangWhoseStartIsDaysOff() throws IOException {
        String jobs = job("long", 1, "", "queue: a, runningEstimate: 72h,")
                + job("gang", 32, "annotations: {merapi.io/submit-after: 1m},", "queue: a,")
                + job("small", 1, "annotations: {merapi.io/submit-after: 1h},", "queue: b,");

        JsonNode result = simulate(
                        gpuNode(32) + queue("a", "") + queue("b", "") + onGpus(jobs, 1), "--duration=10m", "-o=json")
                .json();

        assertThat(outcomeOf(result, "small").path("start").asLong()).isEqualTo(3600);
        assertThat(outcomeOf(result, "gang").path("start").asLong()).isEqualTo(72 * 3600);
    }
}
