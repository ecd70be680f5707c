package io.merapi.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.cli.redaction.ObjectRedactor;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** why and simulate on a snapshot in which the only pod of the job "first" is lost on node a, and node b is empty. */
class LostPodsTest {
    @Test
    void whyNamesALostPodThatItsJobDoesNotYet() throws IOException {
        assertThat(CliRun.of("kubectl-merapi", snapshot(false), "why", "first", "--snapshot=-")
                        .out())
                .contains("pod first-worker-0 is lost", "volume \"data\"", "kubectl taint node a ");
    }

    @ParameterizedTest
    @CsvSource({"true, Running, '', 1", "false, Pending, PodLost, 0"})
    void aSimulationReplacesItOnlyIfItCannotBeWriting(boolean readOnly, String phase, String reason, int onB)
            throws IOException {
        String result = CliRun.of("kubectl-merapi", snapshot(readOnly), "simulate", "-f", "-", "-o=json")
                .out();

        JsonNode job = Json.MAPPER.readTree(result).at("/jobs/0");
        assertThat(job.path("phase").asText()).isEqualTo(phase);
        assertThat(job.path("reason").asText()).isEqualTo(reason);
        assertThat(job.at("/nodes/b").asInt()).isEqualTo(onB);
    }

    private static byte[] snapshot(boolean readOnly) throws IOException {
        try (InputStream stored = requireNonNull(LostPodsTest.class.getResourceAsStream("snapshot-v1.json"))) {
            JsonNode snapshot = Json.MAPPER.readTree(stored);
            var items = (ArrayNode) snapshot.get("items");
            ObjectNode dead = first(items, "Node");
            ObjectNode spare = dead.deepCopy();
            spare.withObject("/metadata").put("name", "b").put("uid", "b");
            spare.withObject("/status/allocatable").put("cpu", "8");
            items.add(spare);
            dead.withObject("/status/conditions/0").put("status", "Unknown");

            ObjectNode pod = first(items, "Pod");
            pod.withObject("/metadata").put("deletionTimestamp", "2026-12-29T06:38:33Z");
            pod.withArray("/spec/volumes")
                    .addObject()
                    .put("name", "data")
                    .putObject("hostPath")
                    .put("path", "/mnt");
            pod.withArray("/spec/containers/0/volumeMounts")
                    .addObject()
                    .put("name", "data")
                    .put("readOnly", readOnly);
            ObjectRedactor.redact(Pod.class, pod);
            first(items, "Job").withObject("/status").put("running", 0).put("terminating", 1);
            return Json.bytes(snapshot);
        }
    }

    private static ObjectNode first(ArrayNode items, String kind) {
        return (ObjectNode) items.valueStream()
                .filter(item -> item.path("kind").asText().equals(kind))
                .findFirst()
                .orElseThrow();
    }
}
