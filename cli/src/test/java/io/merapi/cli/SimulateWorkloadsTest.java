package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** kubectl merapi simulate for Deployments, StatefulSets and batch Jobs. */
class SimulateWorkloadsTest {
    private static String workload(String type, String metadata, String spec) {
        return """
                ---
                {apiVersion: %s, metadata: {%s name: web}, spec: {%s template: {spec: {schedulerName: volcano, %s
                  containers: [{name: c, image: c, resources: {requests: {cpu: 1}}}]}}}}
                """.formatted(type, metadata, spec, type.contains("batch") ? "restartPolicy: Never," : "");
    }

    private static String deployment(String metadata, String spec) {
        return workload("apps/v1, kind: Deployment", metadata, spec);
    }

    @ParameterizedTest
    @CsvSource({"Deployment, deployment/web", "ReplicaSet, replicaset/web", "StatefulSet, statefulset/web"})
    void aServiceGetsItsPodsAndGoesByItsOwnName(String kind, String name) throws IOException {
        String cluster = node("one", 4) + workload("apps/v1, kind: " + kind, "", "replicas: 3,");
        JsonNode outcome = simulate(cluster, "--duration=1h", "-o=json").json().at("/jobs/0");
        assertThat(outcome.path("workload").asText()).isEqualTo(name);
        assertThat(outcome.path("name").asText()).startsWith("podgroup/");
        assertThat(outcome.path("nodes")).hasToString("{\"one\":3}");
        assertThat(outcome.path("end").isNull()).isTrue();
        assertThat(simulate(cluster).out()).contains(name);
    }

    @Test
    void aBatchJobRunsItsCompletionsAtItsParallelism() throws IOException {
        String job = workload("batch/v1, kind: Job", "", "completions: 5, parallelism: 2,");
        JsonNode result =
                simulate(node("one", 4) + job, "--duration=1h", "-o=json").json();
        assertThat(result.at("/jobs/0/workload").asText()).isEqualTo("job.batch/web");
        assertThat(result.at("/jobs/0/nodes/one").asInt()).isEqualTo(5);
        assertThat(result.path("lasted").asLong()).isEqualTo(3 * 3_600);
    }

    @Test
    void aDeploymentThatIsAGangWaitsForAllItsRoom() throws IOException {
        String gang = deployment("annotations: {scheduling.volcano.sh/group-min-member: '3'},", "replicas: 3,");
        JsonNode result = simulate(node("one", 4) + job("a", 2, "", "runningEstimate: 1h,") + gang, "-o=json")
                .json();
        assertThat(result.at("/jobs/1/start").asLong()).isEqualTo(3_600);
    }

    @Test
    void podsThatAQuotaRefusesAreCreatedWhenItHasRoom() throws IOException {
        String quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 2}}}\n";
        String cluster =
                node("one", 4) + quota + job("a", 1, "", "runningEstimate: 1h,") + deployment("", "replicas: 3,");
        assertThat(simulate(cluster, "-o=json").json().at("/jobs/1/nodes/one").asInt())
                .isEqualTo(2);
    }

    @Test
    void aWorkloadOfAnotherSchedulerIsNamedAndLeftOut() {
        CliRun run = simulate(node("one", 4) + deployment("", "").replace("schedulerName: volcano,", ""));
        assertThat(run.err())
                .contains("Deployment \"web\" is left out, because its pods do not name the scheduler volcano");
        assertThat(run.out()).contains("No job waits");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        replicas: 1 | replicas: 2000000000                     | spec.replicas: at most 10000 pods can be simulated
        replicas: 1 | replica: 1                               | did you mean "replicas"?
        volcano,    | volcano, priorityClassName: absent,      | spec.template: its pods are refused
        containers: | initContainers:                          | spec.template.spec.containers is missing
        """)
    void aMistakeIsAnErrorThatNamesIt(String text, String mistake, String error) {
        CliRun run = simulate(node("one", 4) + deployment("", "replicas: 1,").replace(text, mistake));
        assertThat(run.err()).startsWith("error: -:").contains(error);
    }
}
