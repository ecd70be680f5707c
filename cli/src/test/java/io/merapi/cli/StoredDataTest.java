package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.simulate.Simulation;
import io.merapi.cli.simulate.SimulationInput;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Data that earlier releases stored can still be read. MERAPI_STORED_DATA has a folder for each release, with one
 * cluster at rest both as a snapshot.json and, from kubectl, as objects.json.
 */
@EnabledIfEnvironmentVariable(named = "MERAPI_STORED_DATA", matches = ".+")
class StoredDataTest {

    static List<Path> releases() throws IOException {
        try (Stream<Path> folders = Files.list(Path.of(System.getenv("MERAPI_STORED_DATA")))) {
            return folders.filter(Files::isDirectory).sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void whyGivesEachJobOfTheSnapshotItsStoredState(Path release) throws IOException {
        byte[] snapshot = Files.readAllBytes(release.resolve("snapshot.json"));

        assertThat(objects(release).all(Job.class)).isNotEmpty().allSatisfy(job -> {
            var why = CliRun.of(
                    "kubectl-merapi", snapshot, "why", job.name(), "-n", job.namespace(), "--snapshot=-", "-o=json");
            assertThat(why.err()).isEmpty();
            assertThat(why.json().path("phase").asText()).isEqualTo(phase(job));
        });
    }

    @ParameterizedTest
    @MethodSource("releases")
    void simulatePlaysTheSnapshotToItsEnd(Path release) throws IOException {
        byte[] snapshot = Files.readAllBytes(release.resolve("snapshot.json"));
        List<String> unfinished = objects(release).all(Job.class).stream()
                .filter(job -> List.of("Pending", "Running").contains(phase(job)))
                .map(job -> "vcjob/" + job.name())
                .toList();

        var simulate = CliRun.of("kubectl-merapi", snapshot, "simulate", "-f", "-", "--duration=10m", "-o=json");

        JsonNode outcomes = simulate.json().path("jobs");
        assertThat(simulate.err()).isEmpty();
        assertThat(outcomes.findValuesAsText("name")).containsExactlyInAnyOrderElementsOf(unfinished);
        assertThat(outcomes.findValuesAsText("phase")).containsOnly("Completed");
    }

    @ParameterizedTest
    @MethodSource("releases")
    void ourTypesKeepEveryStoredField(Path release) throws IOException {
        assertThat(objects(release).all())
                .filteredOn(object -> !object.text("/apiVersion").equals("v1"))
                .isNotEmpty()
                .allSatisfy(object -> {
                    var rewritten = (ObjectNode) Json.MAPPER.readTree(
                            Json.text(object.decode(object.kind()).orElseThrow()));
                    // Defaults may have been added, but putting the stored fields back changes nothing.
                    assertThat(new StoredObject(object.kind(), rewritten)
                                    .patched(object.json())
                                    .json())
                            .isEqualTo(rewritten);
                });
    }

    @ParameterizedTest
    @MethodSource("releases")
    void theControllerAndTheSchedulerTakeOverAndDisturbNothing(Path release) throws IOException {
        ClusterSnapshot stored = objects(release);
        var upgraded = new Simulation(stored);
        // A new controller reconciles every job, but a simulation reconciles only those that change.
        ObjectNode touch = Json.object();
        touch.withObject("/metadata/labels").put("touched", "true");
        stored.all(Job.class).forEach(job -> upgraded.patch(job, touch));

        upgraded.runUntil(stored.time().plus(Duration.ofMinutes(1)));

        assertThat(upgraded.evictions()).isEmpty();
        stored.all(Pod.class)
                .forEach(pod ->
                        assertKept(upgraded, pod, "/metadata/uid", "/metadata/deletionTimestamp", "/spec/nodeName"));
        stored.all(PodGroup.class)
                .forEach(group -> assertKept(
                        upgraded,
                        group,
                        "/metadata/uid",
                        "/metadata/annotations/merapi.io~1gpu-choice",
                        "/status/phase"));
        stored.all(Queue.class).forEach(queue -> assertKept(upgraded, queue, "/status/allocated"));
        for (StoredObject job : stored.all(Job.class)) {
            assertKept(
                    upgraded, job, "/status/state/phase", "/status/retryCount", "/status/running", "/status/succeeded");
            for (var entry : job.json().at("/status/controlledResources").properties()) {
                assertKept(
                        upgraded,
                        job,
                        "/status/controlledResources/" + entry.getKey().replace("/", "~1"));
            }
        }
    }

    private static void assertKept(Simulation upgraded, StoredObject stored, String... pointers) {
        JsonNode now = upgraded.find(stored.kind(), stored.key()).orElseThrow().json();
        for (String pointer : pointers) {
            assertThat(now.at(pointer).toString())
                    .as("%s of %s", pointer, stored.key())
                    .isEqualTo(stored.json().at(pointer).toString());
        }
    }

    private static String phase(StoredObject job) {
        return job.text("/status/state/phase");
    }

    /** The objects as the API server had them, with the snapshot's time and configuration. */
    private static ClusterSnapshot objects(Path release) throws IOException {
        return read(release.resolve("objects.json"))
                .addStoredObjectsTo(
                        read(release.resolve("snapshot.json")).snapshotHeader().orElseThrow());
    }

    private static SimulationInput read(Path file) throws IOException {
        return new SimulationInput(ManifestReader.read(file.toString(), Files.readString(file)), "default");
    }
}
