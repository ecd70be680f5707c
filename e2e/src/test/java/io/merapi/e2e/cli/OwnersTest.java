package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Workloads other than vcjobs, under Kubernetes' own controllers: their names, their queues and their own obstacles. */
@EndToEnd
class OwnersTest {
    private static final String IN_TEAM = "scheduling.volcano.sh/queue-name: team";
    private static final String CONTAINERS = "containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]";

    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    OwnersTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    private static String service(String kind, int replicas, String annotations) {
        return """
                {apiVersion: apps/v1, kind: %s, metadata: {name: llm, annotations: {%s}},
                 spec: {replicas: %d, selector: {matchLabels: {app: llm}}, template: {metadata: {labels: {app: llm}},
                   spec: {schedulerName: volcano, terminationGracePeriodSeconds: 0, %s}}}}""".formatted(kind, annotations, replicas, CONTAINERS);
    }

    private void awaitRollout(String kind) {
        cluster.kubectl("rollout", "status", kind + "/llm", "--timeout=60s").orThrow();
    }

    /** Both a pod and its PodGroup must say it, since those are what plain kubectl shows. */
    private void awaitWaitMessage(String text) {
        cluster.eventually(() -> {
            assertThat(cluster.pods())
                    .flatMap(pod -> pod.getStatus().getConditions())
                    .map(PodCondition::getMessage)
                    .anySatisfy(message -> assertThat(message).contains(text));
            assertThat(cluster.kubectl("get", Cluster.POD_GROUPS, "-o=jsonpath={..message}")
                            .stdout())
                    .contains(text);
        });
    }

    private void applyFirstSuggestion(String name, String change) {
        JsonNode answer = shell.json("kubectl merapi why " + name + " --search-for=1m");
        assertThat(answer.at("/suggestions/0/change").asText())
                .as(answer.toPrettyString())
                .startsWith(change);
        shell.run(answer.at("/suggestions/0/commands/0").asText());
    }

    @Test
    void aRollingUpdateBehindItsOldReplicaSaysSoAndTheCommandFreesIt() {
        cluster.add(node("a").cpu(1));
        workloads.submit(queue("team", "weight: 1"));
        cluster.apply(service("Deployment", 1, IN_TEAM));
        awaitRollout("deployment");
        cluster.kubectl("set", "env", "deployment/llm", "MODEL=v2").orThrow();

        awaitWaitMessage("rolling update of deployment/llm keeps its old pods");
        assertThat(shell.run("kubectl merapi jobs").lines().skip(1))
                .hasSize(2)
                .allSatisfy(row -> assertThat(row).matches("deployment/llm +team .* replicaset/llm-\\w+"));
        applyFirstSuggestion("deploy/llm", "fits with maxSurge: 0 and maxUnavailable: 1");
        awaitRollout("deployment");
        cluster.kubectl("delete", "deployment/llm").orThrow();
    }

    @Test
    void aRollingUpdateThatAQuotaRefusesSaysSoAndTheCommandFreesIt() {
        cluster.add(node("a").cpu(2));
        cluster.apply(service("Deployment", 1, ""));
        awaitRollout("deployment");
        cluster.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {pods: 1}}}");
        cluster.eventually(() ->
                assertThat(cluster.kubectl("get", "quota", "one").stdout()).contains("1/1"));
        cluster.kubectl("set", "env", "deployment/llm", "MODEL=v2").orThrow();
        cluster.eventually(
                () -> assertThat(shell.json("kubectl get deployment/llm").findValuesAsText("message"))
                        .anyMatch(message -> message.contains("exceeded quota")));

        String answer = shell.run("kubectl merapi why deployment/llm");
        assertThat(answer).contains("exceeded quota", "With maxSurge: 0 it stops an old pod first: kubectl patch");
        shell.run(answer.substring(answer.indexOf("kubectl patch")));
        awaitRollout("deployment");
        cluster.kubectl("delete", "deployment/llm").orThrow();
    }

    @Test
    void anOrderedStatefulSetSaysThatItsGangCannotFormAndTheCommandStartsIt() {
        cluster.add(node("a").cpu(3));
        cluster.apply(service("StatefulSet", 3, "scheduling.volcano.sh/group-min-member: '3'"));

        awaitWaitMessage("create statefulset/llm again with podManagementPolicy: Parallel");
        applyFirstSuggestion("sts/llm", "starts with podManagementPolicy: Parallel");
        cluster.eventually(() -> assertThat(cluster.runningPods()).hasSize(3));
        cluster.kubectl("delete", "statefulset/llm").orThrow();
    }

    @Test
    void aCronJobGivesItsJobsTheirQueueAndTheirName() {
        workloads.submit(queue("team", "weight: 1"));
        cluster.apply("""
                {apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, annotations: {%s}},
                 spec: {schedule: '0 0 1 1 *', suspend: true, jobTemplate: {spec: {template: {spec: {
                   schedulerName: volcano, restartPolicy: Never, %s}}}}}}""".formatted(IN_TEAM, CONTAINERS));
        cluster.kubectl("create", "job", "now", "--from=cronjob.batch/nightly").orThrow();

        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class))
                .map(group -> group.getSpec().queue())
                .containsExactly("team"));
        assertThat(shell.run("kubectl merapi why job/now --search-for=1ms"))
                .startsWith("cronjob.batch/nightly is waiting");
        cluster.kubectl("delete", "cronjob.batch/nightly").orThrow();
    }

    /** Built-in kinds stand in for an operator's, of which the command line knows no more. */
    @Test
    void ownersOfUnknownKindsAreFollowedAsFarAsTheUserMayList() {
        cluster.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: top}}");
        cluster.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: middle, %s}}"
                .formatted(ownedBy("v1", "ConfigMap", "top")));
        cluster.apply(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g, %s}, spec: {minMember: 1}}"
                        .formatted(ownedBy("coordination.k8s.io/v1", "Lease", "middle")));
        shell.run("kubectl create role groups --verb=list --resource=" + Cluster.POD_GROUPS + ",jobs.batch.volcano.sh"
                + " && kubectl create rolebinding groups --role=groups --user=user-a");

        assertThat(shell.run("kubectl merapi snapshot cluster.json >&2; kubectl merapi why configmaps/top"
                        + " --snapshot cluster.json --search-for=1ms -n " + cluster.namespace()))
                .startsWith("configmap/top is waiting");
        cluster.eventually(
                () -> assertThat(shell.run("kubectl merapi jobs --as=user-a")).contains("lease/middle"));
    }

    private String ownedBy(String apiVersion, String kind, String name) {
        return "ownerReferences: [{apiVersion: %s, kind: %s, name: %s, controller: true, uid: %s}]"
                .formatted(
                        apiVersion,
                        kind,
                        name,
                        cluster.kubectl("get", kind + "/" + name, "-o=jsonpath={.metadata.uid}")
                                .stdout());
    }

    @Test
    void aFlowSaysWhatEachStepWaitsFor() {
        workloads.submit(queue("team", "weight: 1"));
        cluster.apply("""
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: train},
                 spec: {tasks: [{name: w, replicas: 1, template: {spec: {restartPolicy: Never, %s}}}]}}""".formatted(CONTAINERS));
        cluster.apply("""
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: etl, annotations: {%s}},
                 spec: {flows: [{name: train}, {name: report, dependsOn: {targets: [train]}}]}}""".formatted(IN_TEAM));
        cluster.eventually(
                () -> assertThat(cluster.job("etl-train").getSpec().queue()).isEqualTo("team"));

        assertThat(shell.run("kubectl merapi why etl --search-for=1ms"))
                .startsWith("jobflow/etl is ")
                .contains("waits for step train, and for JobTemplate \"report\"", "vcjob/etl-train is waiting");
        assertThat(shell.run("kubectl merapi jobs")).containsPattern("etl-train .* jobflow/etl");
    }
}
