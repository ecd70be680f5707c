package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.simulate.SimulationInput;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A QueuePolicy's limit on running time in simulate, why and snapshots, with the real controller and scheduler. */
class TimeLimitsTest {
    private static final String CLUSTER = node("one", 2) + """
            ---
            {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: default},
             spec: {runTime: {default: 4h, max: 72h}}}
            """;
    private static final String POD_SPEC =
            "schedulerName: volcano, containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]";

    @Test
    void aJobThatNeverEndsFailsAtItsLimitAndTheNextOneStarts() throws IOException {
        JsonNode result = simulate(
                        CLUSTER
                                + job("a", 2, "", "policies: [{event: PodEvicted, action: RestartJob}],")
                                + job("b", 2, "annotations: {merapi.io/active-deadline: 10h},", ""),
                        "-o=json")
                .json();

        assertThat(result.path("jobs"))
                .extracting(job ->
                        job.path("phase").asText() + " " + job.path("end").asLong() / 60)
                .containsExactly("Failed 240", "Failed 840");
        assertThat(result.path("evictions"))
                .extracting(eviction -> eviction.path("cause").asText())
                .containsExactly(
                        "the job has run for its time limit of 4h0m0s (the default of queue \"default\")",
                        "the job has run for its time limit of 10h0m0s (its merapi.io/active-deadline)");
    }

    @Test
    void aLimitAboveTheMaxIsRefused() {
        assertThat(simulate(CLUSTER + job("a", 1, "annotations: {merapi.io/active-deadline: 100h},", ""))
                        .err())
                .contains("\"100h\" is more than the 72h0m0s that QueuePolicy \"default\" lets a job run");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        v1, kind: Pod       |                                             | {%s}                                             | 4
        v1, kind: Pod       | annotations: {merapi.io/active-deadline: 9h}, | {%s}                                           | 9
        v1, kind: Pod       |                                             | {activeDeadlineSeconds: 21600, %s}               | 6
        batch/v1, kind: Job |                                             | {template: {spec: {restartPolicy: Never, %s}}}   | 4
        batch/v1, kind: Job | annotations: {merapi.io/active-deadline: 9h}, | {template: {spec: {restartPolicy: Never, %s}}} | 9
        batch/v1, kind: Job | | {activeDeadlineSeconds: 9999999, template: {spec: {restartPolicy: Never, %s}}}               | 72
        """)
    void otherWorkloadsAreEndedAtTheLimitThatTheyState(String type, String metadata, String spec, int hours)
            throws IOException {
        String workload = "---\n{apiVersion: %s, metadata: {%s name: w}, spec: %s}\n"
                .formatted(type, metadata == null ? "" : metadata, spec.formatted(POD_SPEC));

        assertThat(simulate(CLUSTER + workload, "-o=json").json().path("evictions"))
                .extracting(eviction -> eviction.path("time").asLong() / 60)
                .containsExactly(hours * 60L);
    }

    @ParameterizedTest
    @CsvSource({"Deployment, false, 0", "StatefulSet, false, 0", "Deployment, true, 1", "StatefulSet, true, 1"})
    void aServiceIsEndedOnlyWithIncludeServices(String kind, boolean included, int evictions) throws IOException {
        String service = "---\n{apiVersion: apps/v1, kind: %s, metadata: {name: w}, spec: {template: {spec: {%s}}}}\n"
                .formatted(kind, POD_SPEC);
        String cluster = CLUSTER.replace("max: 72h", "max: 72h, includeServices: " + included);

        JsonNode result = simulate(cluster + service, "-o=json").json();

        assertThat(result.path("evictions")).hasSize(evictions);
        assertThat(result.at("/jobs/0/reason").asText()).isEqualTo(included ? "DeadlineExceeded" : "");
    }

    @Test
    void aSnapshotKeepsTheTimeThatAJobHasLeft() throws IOException {
        String snapshot = snapshotAfter(Duration.ofHours(1), job("a", 2, "", ""));

        assertThat(why("a", snapshot))
                .contains("It has 3h left of its time limit of 4h0m0s (the default of queue \"default\").");
        assertThat(simulate(snapshot, "-o=json").json().at("/evictions/0/time").asLong())
                .isEqualTo(3 * 3_600);
    }

    @Test
    void aJobOfASnapshotEndsAtItsOwnDeadlineWithoutAPolicy() throws IOException {
        String snapshot = snapshotOf(
                node("one", 2) + job("a", 2, "annotations: {merapi.io/active-deadline: 3h},", ""), Duration.ofHours(1));

        assertThat(simulate(snapshot, "-o=json").json().path("evictions"))
                .extracting(eviction -> eviction.path("time").asLong() / 60)
                .containsExactly(120L);
    }

    @Test
    void whyShowsHowAGroupThatWasEndedCanGoOn() {
        String group = """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1}}
                ---
                {apiVersion: batch/v1, kind: Job, metadata: {name: w}, spec: {template: {
                  metadata: {annotations: {scheduling.k8s.io/group-name: g}}, spec: {restartPolicy: Never, %s}}}}
                """.formatted(POD_SPEC);

        assertThat(why("podgroup/g", snapshotAfter(Duration.ofHours(5), group)))
                .contains("is waiting: DeadlineExceeded", "goes on with a time limit of 72h0m0s");
    }

    private static String why(String name, String snapshot) {
        CliRun run = CliRun.of("kubectl-merapi", snapshot.getBytes(UTF_8), "why", name, "--snapshot=-");
        return run.out() + run.err();
    }

    private static String snapshotAfter(Duration time, String workload) {
        return snapshotOf(CLUSTER + workload, time);
    }

    static String snapshotOf(String manifests, Duration time) {
        var empty = new ClusterSnapshot(
                Instant.parse("2026-01-01T00:00:00Z"), ClusterSnapshot.SchedulerSettings.BUILT_IN, List.of());
        ClusterSnapshot end = new SimulationInput(ManifestReader.read("-", manifests), "default")
                .run(empty, _ -> List.of(), null, time)
                .snapshot();
        ObjectNode list = Json.object().put("apiVersion", "v1").put("kind", "List");
        list.putArray("items").addAll(SnapshotFormat.toObjects(end));
        return list.toString();
    }
}
