package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.OwnedObjects.group;
import static io.merapi.cli.OwnedObjects.node;
import static io.merapi.cli.OwnedObjects.ownedBy;
import static io.merapi.cli.OwnedObjects.pod;
import static io.merapi.cli.OwnedObjects.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every workload is shown and accepted by its top owner's name. */
class WorkloadNamesTest {
    private static final String CLUSTER = node(0)
            + owned("g1", "apps/v1 ReplicaSet llm-abc", "Deployment.apps/llm")
            + owned("g2", "apps/v1 StatefulSet db", "")
            + owned("g3", "batch/v1 Job nightly-29", "CronJob.batch/nightly")
            + owned("g4", "ray.io/v1 RayCluster tune-x7k2p", "RayJob.ray.io/tune")
            + owned("g5", "sparkoperator.k8s.io/v1beta2 SparkApplication etl", "")
            + owned("g6", "argoproj.io/v1alpha1 Workflow steps", "")
            + owned("meet", "kubeflow.org/v1 PyTorchJob meet", "")
            + owned("g7", "a.example.com/v1 Study twin", "")
            + owned("g8", "b.example.com/v1 Study twin", "")
            + owned("g9", "batch/v1 Job both", "")
            + owned("g10", "batch/v1 Job db", "")
            + owned("g11", "apps/v1 ReplicaSet plain-5555555555", "")
            + group("by-hand", "", "", 1)
            + pod("web-0", "apps/v1 StatefulSet web", "by-hand", "")
            + pod("refused-a", "apps/v1 ReplicaSet refused-5555555555", "", "")
            + job("both", 1, "uid: both,", "")
            + job("report-1", 1, "uid: r," + ownedBy("batch.volcano.sh/v1alpha1 CronJob report"), "");

    private static String owned(String group, String owner, String higherOwners) {
        return group(group, owner, "merapi.io/higher-owners: '" + higherOwners + "'", 1)
                + pod(group + "-pod", owner, group, "");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        llm                          | podgroup/g1      | deployment/llm
        deploy/llm                   | podgroup/g1      | deployment/llm
        Deployments.v1.apps/llm      | podgroup/g1      | deployment/llm
        rs/llm-abc                   | podgroup/g1      | deployment/llm
        pg/g1                        | podgroup/g1      | deployment/llm
        po/g1-pod                    | pod/g1-pod       | pod/g1-pod
        sts/db                       | podgroup/g2      | statefulset/db
        job/nightly-29               | podgroup/g3      | cronjob.batch/nightly
        cj/nightly                   | podgroup/g3      | cronjob.batch/nightly
        rayjobs.ray.io/tune          | podgroup/g4      | rayjob/tune
        raycluster/tune-x7k2p        | podgroup/g4      | rayjob/tune
        sparkapp/etl                 | podgroup/g5      | sparkapplication/etl
        wf/steps                     | podgroup/g6      | workflow/steps
        meet                         | podgroup/meet    | pytorchjob/meet
        studies.b.example/twin       | podgroup/g8      | study/twin
        both                         | vcjob/both       | vcjob/both
        jobs.batch/both              | podgroup/g9      | job.batch/both
        job.batch.volcano.sh/both    | vcjob/both       | vcjob/both
        rs/plain-5555555555          | podgroup/g11     | replicaset/plain-5555555555
        statefulset/web              | podgroup/by-hand | podgroup/by-hand
        deployment/refused           | pod/refused-a    | pod/refused-a
        cronvj/report                | vcjob/report-1   | vcjob/report-1
        """)
    void aNameIsTakenAsKubectlTakesIt(String name, String subject, String shown) throws IOException {
        JsonNode answer = run(CLUSTER, "why", name, "--snapshot=-", "--search-for=1ms", "-o=json")
                .json();
        assertThat(answer.path("subject").asText()).isEqualTo(subject);
        assertThat(answer.path("workload").asText()).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        db               | "db" is ambiguous; name one of job.batch/db, statefulset/db
        job/both         | "job/both" is ambiguous; name one of job.batch/both, vcjob/both
        study/twin       | name one of study.a.example.com/twin, study.b.example.com/twin
        deployment/lln   | has no deployment "lln" with a PodGroup or pods; did you mean "llm"?
        statefulset/llm  | did you mean "deployment/llm"?
        deployment/plain | has no deployment "plain"
        deploy.batch/llm | has no deploy.batch "llm"
        /                | has no
        """)
    void aNameThatFitsNothingOrSeveralIsAnError(String name, String error) {
        CliRun run = run(CLUSTER, "why", name, "--snapshot=-");
        assertThat(run.code()).isEqualTo(1);
        assertThat(run.err()).contains(error);
    }
}
