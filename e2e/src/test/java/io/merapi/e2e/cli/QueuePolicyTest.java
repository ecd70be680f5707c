package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A QueuePolicy from the chart's values, in admission, the scheduler and the command line. */
@EndToEnd
class QueuePolicyTest {
    private static final String TASKS =
            "tasks: [{name: w, replicas: 1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}]";
    private static final String POD = """
            {apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {%s}},
             spec: {schedulerName: volcano, %s containers: [{name: c, image: c}]}}""";

    private final Cluster cluster;
    private final Workloads workloads;

    QueuePolicyTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster.add(node("one")));
        workloads.submit(
                queue("vision", "guarantee: {resource: {cpu: 1}}, deserved: {cpu: 1}"), Workloads.HIGH_PRIORITY_CLASS);
    }

    private void declarePolicy() {
        cluster.setControllerConf("queue-policies.yaml", """
                [{name: vision, spec: {namespaceSelector: {matchLabels: {team: vision}}, priorityClasses: [],
                  perUser: {capability: {pods: 2}}, runTime: {max: 72h}}}]""");
        cluster.eventually(() -> assertThat(cluster.list(QueuePolicy.class)).hasSize(1));
    }

    private void joinTeam() {
        cluster.kubectl("label", "namespace", cluster.namespace(), "team=vision")
                .orThrow();
    }

    private void assertRefused(Object manifest, String cause) {
        cluster.eventually(
                () -> assertThat(cluster.dryRun(manifest.toString()).toString()).contains("denied", cause));
    }

    @Test
    void admissionRefusesEveryKindThatThePolicyWouldNeverLetStart() {
        cluster.apply(
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: t}, spec: {queue: vision, %s}}"
                        .formatted(TASKS));
        declarePolicy();

        String mayUse = "admits only namespaces with team=vision; it may use default";
        assertRefused(vcjob("j", 1).queue("vision"), mayUse);
        assertRefused(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1, queue: vision}}",
                mayUse);
        assertRefused("""
                {apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, metadata: {name: c},
                 spec: {schedule: '@daily', jobTemplate: {spec: {queue: vision, %s}}}}""".formatted(TASKS), mayUse);
        assertRefused(
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: u}, spec: {queue: vision, %s}}"
                        .formatted(TASKS),
                mayUse);
        assertRefused(
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: f}, spec: {flows: [{name: t}]}}",
                mayUse);

        joinTeam();
        cluster.dryRun(vcjob("j", 2).queue("vision").toString()).orThrow();
        assertRefused(vcjob("j", 3).queue("vision"), "need 3 pods");
        assertRefused(vcjob("j", 1).queue("vision").priorityClass("high"), "does not allow priority class");
        assertRefused(vcjob("j", 1).withSpec("{'schedulerName': 'default-scheduler'}"), "does not enforce");
        cluster.dryRun(vcjob("j", 1).withPodSpec("{'nodeName': 'one'}").toString())
                .orThrow();
        assertRefused(
                "{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: default}, spec: {runTime: {max: 3d}}}",
                "write days as hours");
    }

    @Test
    void plainPodsWaitUntilTheirNamespaceJoinsTheTeam(@TempDir Path folder) throws IOException {
        UserShell shell = UserShell.of(cluster, folder);
        assertThat(shell.run("kubectl merapi doctor")).contains("queue vision has a guarantee and no QueuePolicy");
        cluster.apply(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: old}, spec: {minMember: 1, queue: vision}}");
        declarePolicy();
        cluster.eventually(
                () -> assertThat(cluster.podGroup("old").getStatus().toString()).contains("NamespaceNotAllowed"));

        cluster.apply(POD.formatted("member", "scheduling.k8s.io/group-name: old", ""));
        cluster.apply(POD.formatted("bare", "scheduling.volcano.sh/queue-name: vision", ""));

        cluster.eventually(() -> {
            assertThat(workloads.scheduledCondition("member").getReason()).isEqualTo("NamespaceNotAllowed");
            assertThat(workloads.scheduledCondition("bare").getReason()).isEqualTo("NamespaceNotAllowed");
        });
        assertThat(shell.run("kubectl merapi queues"))
                .containsPattern("vision +no +team=vision +none +pods=2 +max=72h");
        assertThat(shell.run("kubectl merapi why pod/bare"))
                .contains("NamespaceNotAllowed", "may use the queue default");
        assertThat(shell.run("kubectl merapi doctor")).contains("OK       queue policies: there are 1");

        joinTeam();

        cluster.eventually(() -> assertThat(cluster.runningPods()).hasSize(2));
    }

    @Test
    void aJobFromAnotherNamespaceCannotChargeItsPinnedPodToTheQueue() {
        declarePolicy();

        workloads.submit(
                vcjob("pinned", 1).withPodSpec("{'nodeName': 'one'}").podAnnotation("merapi.io/bound-queue", "vision"));

        workloads.awaitBound("pinned", 1);
        assertThat(cluster.pod("pinned-w-0").getMetadata().getAnnotations())
                .containsEntry("merapi.io/bound-queue", "default");
    }
}
