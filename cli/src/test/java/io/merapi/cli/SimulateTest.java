package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The results of kubectl merapi simulate for small clusters. */
class SimulateTest {
    private static List<String> outcomes(JsonNode result) {
        return result.path("jobs")
                .valueStream()
                .map(run -> String.join(
                                " ",
                                run.path("name").asText(),
                                run.path("start").asText(),
                                run.path("end").asText(),
                                run.path("reason").asText())
                        .strip())
                .toList();
    }

    @Test
    void withDurationsTheWholeWorkloadIsPlayed() throws IOException {
        JsonNode result = simulate(
                        node("one", 4)
                                + job("a", 4, "", "runningEstimate: 1h,")
                                + job("b", 2, "annotations: {merapi.io/submit-after: 10m},", "")
                                + job("huge", 5, "", ""),
                        "--duration=1h",
                        "-o=json")
                .json();

        assertThat(outcomes(result))
                .containsExactlyInAnyOrder("vcjob/a 0 3600", "vcjob/b 3600 7200", "vcjob/huge null null GangTooLarge");
        assertThat(result.at("/queues/0/longest").asLong()).isEqualTo(3_000);
        assertThat(result.at("/utilisation/cpu").asDouble()).isEqualTo(0.75);
    }

    @Test
    void anotherConfigurationShowsWhoWouldBeEvicted(@TempDir Path folder) throws IOException {
        String cluster = node("one", 4)
                + "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}\n"
                + job("low", 4, "", "runningEstimate: 1h,")
                + job(
                        "high",
                        2,
                        "annotations: {merapi.io/submit-after: 1m},",
                        "priorityClassName: high, runningEstimate: 10m,");
        Path conf = Files.writeString(
                folder.resolve("conf"), SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"));
        assertThat(simulate(cluster, "-o=json").json().path("evictions")).isEmpty();

        JsonNode result =
                simulate(cluster, "-o=json", "--scheduler-conf=" + conf).json();
        assertThat(result.path("evictions").findValuesAsText("name")).containsExactly("vcjob/low");
        assertThat(outcomes(result)).containsExactly("vcjob/low 0 4260", "vcjob/high 60 660");
    }

    @Test
    void aTaskThatDependsOnAnotherStartsWhenThatRuns() throws IOException {
        String second =
                "{name: x, replicas: 1, dependsOn: {name: [w]}, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}, ";
        JsonNode result = simulate(
                        node("one", 4)
                                + job("j", 2, "", "plugins: {svc: [], ssh: []},")
                                        .replace("tasks: [", "tasks: [" + second),
                        "-o=json")
                .json();
        assertThat(result.at("/jobs/0/nodes/one").asInt()).isEqualTo(3);
    }

    @Test
    void aPlainPodGetsItsGroupAndItsVolume() throws IOException {
        JsonNode result = simulate(node("one", 4) + """
                ---
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: example.com/disk, volumeBindingMode: WaitForFirstConsumer}
                ---
                {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: volcano, containers: [{name: c, image: c}], volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}
                """, "-o=json").json();
        assertThat(result.at("/jobs/0/nodes/one").asInt()).as(result.toString()).isEqualTo(1);
    }

    @Test
    void aSnapshotOfTheFirstVersionOpens() throws IOException {
        byte[] snapshot = requireNonNull(getClass().getResourceAsStream("snapshot-v1.json"))
                .readAllBytes();
        assertThat(outcomes(
                        CliRun.of("kubectl-merapi", snapshot, "simulate", "-f", "-", "--without=vcjob/first", "-o=json")
                                .json()))
                .containsExactly("vcjob/second 0 null");
        assertThat(CliRun.of("kubectl-merapi", snapshot, "why", "second", "--snapshot=-")
                        .out())
                .contains("fits without vcjob/first");
    }

    @Test
    void aQuotaIsSpentAndGivenBack() throws IOException {
        String quota =
                "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 3}}}\n";
        assertThat(outcomes(simulate(
                                node("one", 8) + quota + job("a", 2, "", "") + job("b", 2, "", ""),
                                "--duration=1h",
                                "-o=json")
                        .json()))
                .containsExactly("vcjob/a 0 3600", "vcjob/b 3600 7200");
    }

    @Test
    void aQuotaRefusesExtraPodsUntilOthersHaveEnded() throws IOException {
        String quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 2}}}\n";
        assertThat(outcomes(simulate(
                                node("one", 8) + quota + job("a", 4, "", "minAvailable: 2,"),
                                "--duration=1h",
                                "-o=json")
                        .json()))
                .containsExactly("vcjob/a 0 7200");
    }

    @Test
    void aQuotaRefusesAPlainPodAsItWouldFromKubectl() {
        String quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 0}}}\n";

        assertThat(simulate(node("one", 8) + quota + plainPod("")).err())
                .contains("-:6: pods \"p\" is forbidden: exceeded quota: q");
    }

    @Test
    void aPodOfACoschedulingGroupGetsAnAutomaticGroup() throws IOException {
        String pod = plainPod("labels: {%s: g},".formatted(Keys.COSCHEDULING_GROUP));

        assertThat(simulate(node("one", 8) + pod, "-o=json")
                        .json()
                        .at("/jobs/0/nodes/one")
                        .asInt())
                .isEqualTo(1);
    }

    @Test
    void aJobWhoseTimeToLiveHasRunOutIsStillListed() throws IOException {
        String job = job("a", 2, "", "ttlSecondsAfterFinished: 0,");

        assertThat(outcomes(simulate(node("one", 8) + job, "--duration=1h", "-o=json")
                        .json()))
                .containsExactly("vcjob/a 0 3600");
    }

    private static String plainPod(String metadata) {
        return "---\n{apiVersion: v1, kind: Pod, metadata: {%s name: p}, spec: {schedulerName: volcano, containers: [{name: c, image: c}]}}\n"
                .formatted(metadata);
    }

    @Test
    void aScopedQuotaCountsOnlyThePodsInItsScopes() throws IOException {
        String quota =
                "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 0}, scopes: [Terminating]}}\n";
        assertThat(outcomes(simulate(node("one", 8) + quota + job("a", 2, "", ""), "--duration=1h", "-o=json")
                        .json()))
                .containsExactly("vcjob/a 0 3600");
    }

    @Test
    void aNodeThatIsTakenOutEvictsItsPods() throws IOException {
        byte[] snapshot = requireNonNull(getClass().getResourceAsStream("snapshot-v1.json"))
                .readAllBytes();
        assertThat(CliRun.of("kubectl-merapi", snapshot, "simulate", "-f", "-", "--without=node/a", "-o=json")
                        .json()
                        .path("evictions")
                        .findValuesAsText("name"))
                .containsExactly("vcjob/first");
    }
}
